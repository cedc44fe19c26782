// This file is added to each package that has mutants and tests, but no TestMain. On request it checks a failure
// in the process that had it, since a new one costs as much as many tests.

package switches

import (
	falsumFlag "flag"
	falsumOS "os"
	falsumReflect "reflect"
	falsumRegexp "regexp"
	falsumDebug "runtime/debug"
	falsumTesting "testing"
	falsumUnsafe "unsafe"
)

func TestMain(m *falsumTesting.M) {
	failed := make(chan falsumTesting.InternalTest, 1)
	if falsumOS.Getenv("FALSUM_REPEAT") != "" {
		_ = falsumOS.Unsetenv("FALSUM_REPEAT")
		tests := falsumTests(m)
		for index := range tests {
			tests[index].F = falsumWatch(tests[index], failed)
		}
	}
	if path := falsumOS.Getenv("FALSUM_TRIALS"); path != "" {
		_ = falsumOS.Unsetenv("FALSUM_TRIALS")
		falsumAddTrials(falsumTests(m), path)
	}
	code := m.Run()
	select {
	case test := <-failed:
		falsumRepeat(test)
	default:
	}
	falsumOS.Exit(code)
}

// falsumTests gives nothing for a version of Go that keeps them elsewhere.
func falsumTests(m *falsumTesting.M) (tests []falsumTesting.InternalTest) {
	field := falsumReflect.ValueOf(m).Elem().FieldByName("tests")
	if field.IsValid() && field.Type() == falsumReflect.TypeOf(tests) {
		tests = *(*[]falsumTesting.InternalTest)(falsumUnsafe.Pointer(field.UnsafeAddr()))
	}
	return tests
}

// falsumWatch makes a test report itself if it is the first to fail, and turns its panic into a failure.
func falsumWatch(test falsumTesting.InternalTest, failed chan falsumTesting.InternalTest) func(*falsumTesting.T) {
	return func(t *falsumTesting.T) {
		t.Cleanup(func() {
			if t.Failed() {
				select {
				case failed <- falsumTesting.InternalTest{Name: test.Name, F: falsumWatch(test, nil)}:
				default:
				}
			}
		})
		cause, stack := falsumTry(test.F, t)
		if stack != nil {
			t.Errorf("panic: %v\n%s", cause, stack)
		}
	}
}

// falsumTry gives the stack if there was a panic, whose cause may be nil.
func falsumTry(run func(*falsumTesting.T), t *falsumTesting.T) (cause interface{}, stack []byte) {
	returned := false
	defer func() {
		if cause = recover(); !returned && !t.Failed() || cause != nil {
			stack = falsumDebug.Stack()
		}
	}()
	run(t)
	returned = true
	return nil, nil
}

func falsumPasses(test falsumTesting.InternalTest) bool {
	return falsumTesting.RunTests(falsumRegexp.MatchString, []falsumTesting.InternalTest{test})
}

// falsumRepeat says whether a test fails again with the mutant, and then passes without it.
func falsumRepeat(test falsumTesting.InternalTest) {
	output := falsumOS.Stdout
	falsumOS.Stdout, _ = falsumOS.OpenFile(falsumOS.DevNull, falsumOS.O_WRONLY, 0)
	_ = falsumFlag.Set("test.failfast", "false")
	if falsumPasses(test) {
		return
	}
	shared, verdict := falsumReport(0), "in doubt"
	site := shared.site
	shared.site = 0
	if falsumPasses(test) {
		verdict = "repeated"
	}
	// The next process reads the same shared memory.
	shared.site = site
	_, _ = output.WriteString("falsum: " + verdict + "\n")
}
