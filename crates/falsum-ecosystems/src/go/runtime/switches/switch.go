// This file is added to each package that has mutants. It answers each switch, records reach and counts steps,
// through shared memory, as `docs/runtimes.md` describes.
//
// It must compile at every language version, and its variables must work while still zero, since the
// package's own may be initialised first.

package switches

import (
	falsumSyscall "syscall"
	falsumUnsafe "unsafe"
)

type falsumLayout struct {
	magic, length          uint64
	site, mutant           uint32
	stepLimit, steps, hung uint64
	_                      [2]uint64
	reach                  [1 << 30]byte
}

const (
	falsumMagic           = 0x316d75736c616621
	falsumDescriptor      = 198
	falsumUntrackedMemory = "{untracked memory}"
	falsumRefill          = 1024
	// Set for a server that stays up while mutants come and go. Each step then comes to falsumReport.
	falsumLive = false
)

// Goroutines race on these. They write the same values or lose a step.
var (
	falsumMemory *falsumLayout
	falsumFuel   int32
)

// falsumAt gives the number of the mutant that is on at this site, or zero.
//
//go:norace
func falsumAt(site uint32) uint32 {
	shared := falsumMemory
	if falsumFuel > 0 && shared != nil {
		falsumFuel--
	} else {
		shared = falsumReport(site)
	}
	if shared.site == site {
		return shared.mutant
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
	} else {
		shared.steps += falsumRefill
		falsumFuel = falsumRefill
	}
	if shared.mutant != 0 && shared.steps > shared.stepLimit {
		shared.hung = 1
		falsumSyscall.Exit(86)
	}
	return shared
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
