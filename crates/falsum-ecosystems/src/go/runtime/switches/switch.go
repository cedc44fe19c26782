// This file is added to each package that has mutants. It answers each switch, records reach and counts steps,
// through one shared page, laid out as page.rs in the engine says.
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
	falsumMagic         = 0x316d75736c616621
	falsumDescriptor    = 198
	falsumUntrackedPage = "{untracked page}"
	falsumRefill        = 1024
	// Set for a server that stays up while mutants come and go. Each step then comes to falsumReport.
	falsumLive = false
)

// Goroutines race on these. They write the same values or lose a step.
var (
	falsumPage *falsumLayout
	falsumFuel int32
)

// falsumAt gives the number of the mutant that is on at this site, or zero.
//
//go:norace
func falsumAt(site uint32) uint32 {
	page := falsumPage
	if falsumFuel > 0 && page != nil {
		falsumFuel--
	} else {
		page = falsumReport(site)
	}
	if page.site == site {
		return page.mutant
	}
	return 0
}

// falsumEnter records that a function was entered, with or without a mutant on.
//
//go:norace
func falsumEnter(site uint32) {
	if falsumPage == nil {
		falsumPage = falsumAttach()
	}
	falsumPage.reach[site] = 1
}

//go:norace
func falsumReport(site uint32) *falsumLayout {
	page := falsumPage
	if page == nil {
		page = falsumAttach()
		falsumPage = page
	}
	if page.mutant == 0 || falsumLive {
		page.reach[site] = 1
		page.steps++
	} else {
		page.steps += falsumRefill
		falsumFuel = falsumRefill
	}
	if page.mutant != 0 && page.steps > page.stepLimit {
		page.hung = 1
		falsumSyscall.Exit(86)
	}
	return page
}

// A child process may have lost the descriptor or the variable. With neither, its reach goes to the untracked page.
func falsumAttach() *falsumLayout {
	page := falsumMap(falsumDescriptor)
	given, _ := falsumSyscall.Getenv("FALSUM_PAGE")
	for _, path := range [...]string{given, falsumUntrackedPage} {
		if page == nil {
			descriptor, _ := falsumSyscall.Open(path, falsumSyscall.O_RDWR, 0)
			page = falsumMap(descriptor)
			_ = falsumSyscall.Close(descriptor)
		}
	}
	return page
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
