// This file goes with main_test.go. It tries mutants where a test stands, after the tests before it have run with none.

package switches

import (
	falsumFlag "flag"
	falsumFormat "fmt"
	falsumOS "os"
	falsumRuntime "runtime"
	falsumTesting "testing"
)

type falsumTrial struct {
	test         string
	site, mutant uint32
}

// falsumAddTrials reads a line for each trial from a file, and adds to the file how far each has come.
func falsumAddTrials(tests []falsumTesting.InternalTest, path string) {
	file, err := falsumOS.OpenFile(path, falsumOS.O_RDWR|falsumOS.O_APPEND, 0)
	var trials []falsumTrial
	for err == nil {
		var trial falsumTrial
		if _, err = falsumFormat.Fscanln(file, &trial.test, &trial.site, &trial.mutant); err == nil {
			trials = append(trials, trial)
		}
	}
	for index, test := range tests {
		watched := falsumTesting.InternalTest{Name: test.Name, F: falsumWatch(test, nil)}
		usual := test.F
		tests[index].F = func(t *falsumTesting.T) {
			if len(trials) == 0 || trials[0].test != watched.Name {
				usual(t)
			}
			for ; len(trials) > 0 && trials[0].test == watched.Name; trials = trials[1:] {
				falsumTryInPlace(watched, trials[0], file)
			}
		}
	}
}

// falsumTryInPlace ends the process if the test then fails with no mutant too.
func falsumTryInPlace(test falsumTesting.InternalTest, trial falsumTrial, file *falsumOS.File) {
	_ = falsumFlag.Set("test.failfast", "false")
	shared := falsumReport(0)
	none := shared.site
	_, _ = falsumFormat.Fprintln(file, "mutated")
	shared.site, shared.mutant = trial.site, trial.mutant
	hasFailed := !falsumPassesOrPanics(test)
	shared.site = none
	_, _ = falsumFormat.Fprintln(file, "control")
	if !falsumPassesOrPanics(test) {
		falsumOS.Exit(1)
	}
	_, _ = falsumFormat.Fprintln(file, hasFailed)
}

// falsumPassesOrPanics gives false for a panic in a subtest too. Before that ends the process, its goroutine runs the
// cleanups of the test, and the last of them keeps it waiting for ever.
func falsumPassesOrPanics(test falsumTesting.InternalTest) bool {
	passed := make(chan bool, 2)
	guarded := func(t *falsumTesting.T) {
		t.Cleanup(func() {
			if t.Failed() && falsumIsPanicking() {
				passed <- false
				select {}
			}
		})
		test.F(t)
	}
	go func() { passed <- falsumPasses(falsumTesting.InternalTest{Name: test.Name, F: guarded}) }()
	return <-passed
}

func falsumIsPanicking() bool {
	var callers [32]uintptr
	for _, caller := range callers[:falsumRuntime.Callers(0, callers[:])] {
		if falsumRuntime.FuncForPC(caller).Name() == "runtime.gopanic" {
			return true
		}
	}
	return false
}
