// This file goes with main_test.go. It tries mutants where a test stands, after the tests before it have run with none.

package switches

import (
	falsumFlag "flag"
	falsumFormat "fmt"
	falsumOS "os"
	falsumTesting "testing"
)

type falsumTrial struct {
	test         string
	site, mutant uint32
}

// falsumAddTrials reads a line for each trial from a file, and adds to the file whether each test has failed.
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
				_, _ = falsumFormat.Fprintln(file, falsumFailsWith(watched, trials[0]))
			}
		}
	}
}

// falsumFailsWith ends the process if the test then fails with no mutant too.
func falsumFailsWith(test falsumTesting.InternalTest, trial falsumTrial) bool {
	_ = falsumFlag.Set("test.failfast", "false")
	shared := falsumReport(0)
	none := shared.site
	shared.site, shared.mutant = trial.site, trial.mutant
	hasFailed := !falsumPasses(test)
	shared.site = none
	if !falsumPasses(test) {
		falsumOS.Exit(1)
	}
	return hasFailed
}
