// Command places tells, for each mutant, whether its splice compiles and where a switch for it can go.
//
// Usage: places MUTANTS.json [flags and patterns for go list]
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
)

type mutant struct {
	File       string
	Start, End int
	Text       string
}

// listed is a package as go list describes it.
type listed struct {
	Dir, ImportPath, Name, Export string
	GoFiles, CgoFiles             []string
	Module                        *struct{ GoVersion string }
}

func main() {
	debug.SetGCPercent(800)
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(request string, args []string) error {
	var mutants []mutant
	text, err := os.ReadFile(request)
	if err == nil {
		err = json.Unmarshal(text, &mutants)
	}
	if err != nil {
		return err
	}
	packages, err := list(args)
	if err != nil {
		return err
	}
	exports, owners := map[string]string{}, map[string]*listed{}
	for _, each := range packages {
		exports[each.ImportPath] = each.Export
		for _, name := range append(each.GoFiles[:len(each.GoFiles):len(each.GoFiles)], each.CgoFiles...) {
			owners[filepath.Join(each.Dir, name)] = each
		}
	}
	files := token.NewFileSet()
	imports := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })

	places, names := make([]interface{}, len(mutants)), map[string]string{}
	var current *checked
	for index, each := range mutants {
		path, _ := filepath.Abs(each.File)
		owner := owners[path]
		if owner == nil {
			places[index] = "unbuilt"
			continue
		}
		if current == nil || current.listed != owner {
			current = check(owner, files, config(owner, imports))
		}
		names[each.File], places[index] = owner.Name, current.place(path, each)
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]interface{}{"places": places, "packages": names})
}

func config(owner *listed, imports types.Importer) types.Config {
	settings := types.Config{Importer: imports, FakeImportC: true}
	if owner.Module != nil && owner.Module.GoVersion != "" {
		settings.GoVersion = "go" + owner.Module.GoVersion
	}
	return settings
}

func list(args []string) ([]*listed, error) {
	command := exec.Command("go", append([]string{"list", "-export", "-deps", "-json"}, args...)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	var packages []*listed
	for decoder := json.NewDecoder(bytes.NewReader(output)); err == nil && decoder.More(); {
		packages = append(packages, new(listed))
		err = decoder.Decode(packages[len(packages)-1])
	}
	return packages, err
}
