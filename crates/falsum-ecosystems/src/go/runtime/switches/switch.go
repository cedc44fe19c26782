// This file is added to each package that has mutants. It answers each switch, records reach and counts steps,
// through shared memory, as `docs/runtimes.md` describes.
//
// It must compile at every language version, and its variables must work while still zero, since the
// package's own may be initialised first.

package switches

import (
	falsumRuntime "runtime"
	falsumSyscall "syscall"
	falsumUnsafe "unsafe"
)

type falsumLayout struct {
	magic, length          uint64
	site, mutant           uint32
	stepLimit, steps, hung uint64
	epoch, table           uint64
	reach                  [1 << 30]byte
}

const (
	falsumMagic           = 0x316d75736c616621
	falsumDescriptor      = 198
	falsumUntrackedMemory = "{untracked memory}"
	falsumRefill          = 1024
	// As a site, this says that the table has the mutant of each site.
	falsumSeveral = 1<<32 - 2
	// Set for a server that stays up while mutants come and go. Each step then comes to falsumReport.
	falsumLive = false
)

// Goroutines race on these. They write the same values or lose a step.
var (
	falsumMemory *falsumLayout
	falsumFuel   int32
	// Past the step limit: the outermost code that has taken a step, how often it has come round, and when last.
	falsumOutermost, falsumTurns, falsumLastTurn uint64
)

// falsumAt gives the number of the mutant that is on at this site, or zero.
//
//go:norace
//go:nocheckptr
func falsumAt(site uint32) uint32 {
	shared := falsumMemory
	if falsumFuel > 0 && shared != nil {
		falsumFuel--
	} else {
		shared = falsumReport(site)
	}
	if shared.site == site {
		return shared.mutant
	} else if shared.site == falsumSeveral {
		return *(*uint32)(falsumUnsafe.Pointer(&shared.reach[shared.table-64+4*uint64(site)]))
	}
	return 0
}

// falsumEnter records that a function was entered, with or without a mutant on.
//
//go:norace
func falsumEnter(site uint32) {
	if falsumMemory == nil {
		falsumMemory = falsumAttach()
	}
	falsumMemory.reach[site] = 1
	if falsumOutermost != 0 && falsumDepth(1) <= falsumOutermost>>32 {
		falsumOutermost = 0
	}
}

//go:norace
func falsumReport(site uint32) *falsumLayout {
	shared := falsumMemory
	if shared == nil {
		shared = falsumAttach()
		falsumMemory = shared
	}
	if shared.mutant == 0 || falsumLive {
		shared.reach[site] = 1
		shared.steps++
	} else if shared.steps <= shared.stepLimit {
		shared.steps += falsumRefill
		falsumFuel = falsumRefill
		return shared
	}
	if shared.mutant != 0 && shared.steps > shared.stepLimit && (falsumLive || falsumIsEndless(shared, site)) {
		shared.hung = 1
		falsumSyscall.Exit(86)
	}
	return shared
}

// falsumIsEndless says whether one run of one loop has more turns than the tests usually take steps. In a recursion
// the outermost code comes round seldom, and the clock decides.
//
//go:norace
func falsumIsEndless(shared *falsumLayout, site uint32) bool {
	shared.steps++
	// Sites rise through a function, so an outer loop has the lowest.
	place := falsumDepth(3)<<32 | uint64(site-1)
	if falsumOutermost == 0 || place < falsumOutermost || shared.steps-falsumLastTurn > shared.stepLimit/256 {
		falsumOutermost, falsumTurns, falsumLastTurn = place, 0, shared.steps
	} else if place == falsumOutermost {
		falsumTurns, falsumLastTurn = falsumTurns+1, shared.steps
	}
	return falsumTurns > shared.stepLimit/1000
}

// falsumDepth counts the calls that lead to the project's code, which is `own` calls away.
func falsumDepth(own int) uint64 {
	var callers [256]uintptr
	return uint64(falsumRuntime.Callers(own+2, callers[:]))
}

// A child process may have lost the descriptor or the variable. With neither, its reach is untracked.
func falsumAttach() *falsumLayout {
	shared := falsumMap(falsumDescriptor)
	given, _ := falsumSyscall.Getenv("FALSUM_MEMORY")
	for _, path := range [...]string{given, falsumUntrackedMemory} {
		if shared == nil {
			descriptor, _ := falsumSyscall.Open(path, falsumSyscall.O_RDWR, 0)
			shared = falsumMap(descriptor)
			_ = falsumSyscall.Close(descriptor)
		}
	}
	return shared
}

//go:nocheckptr
func falsumMap(descriptor int) *falsumLayout {
	var start [2]uint64
	_, err := falsumSyscall.Pread(descriptor, (*[16]byte)(falsumUnsafe.Pointer(&start))[:], 0)
	if err != nil || start[0] != falsumMagic {
		return nil
	}
	const access = falsumSyscall.PROT_READ | falsumSyscall.PROT_WRITE
	bytes, err := falsumSyscall.Mmap(descriptor, 0, int(start[1]), access, falsumSyscall.MAP_SHARED)
	if err != nil {
		return nil
	}
	return (*falsumLayout)(falsumUnsafe.Pointer(&bytes[0]))
}
