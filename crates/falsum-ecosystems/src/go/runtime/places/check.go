package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// checked is a package as it was written, with its types.
type checked struct {
	listed   *listed
	files    *token.FileSet
	settings types.Config
	sources  map[string]*source
	types    *types.Package
	info     *types.Info
	// Its types are not known.
	opaque bool
}

type source struct {
	text string
	tree *ast.File
	base token.Pos
	// The declarations that use each import.
	users map[*types.PkgName]map[ast.Decl]bool
}

// splice is the part of a file that was checked again with a mutant in it.
type splice struct {
	root ast.Node
	info *types.Info
	// The position that the start of the mutated file would have.
	base token.Pos
}

func newInfo() *types.Info {
	return &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
}

func check(owner *listed, files *token.FileSet, settings types.Config) *checked {
	result := &checked{listed: owner, files: files, settings: settings, sources: map[string]*source{}, info: newInfo()}
	var trees []*ast.File
	for _, name := range append(owner.GoFiles[:len(owner.GoFiles):len(owner.GoFiles)], owner.CgoFiles...) {
		path := filepath.Join(owner.Dir, name)
		text, _ := os.ReadFile(path)
		tree, err := parser.ParseFile(files, path, text, parser.SkipObjectResolution)
		if err != nil {
			result.opaque = true
			return result
		}
		result.sources[path] = &source{string(text), tree, token.Pos(files.File(tree.Pos()).Base()), nil}
		trees = append(trees, tree)
	}
	var err error
	result.types, err = settings.Check(owner.ImportPath, files, trees, result.info)
	result.opaque = err != nil
	return result
}

func (c *checked) place(path string, change mutant) interface{} {
	if c.opaque {
		return "unknown"
	}
	for _, name := range c.listed.CgoFiles {
		if name == filepath.Base(path) {
			return "cgo"
		}
	}
	file := c.sources[path]
	lineage := enclosing(file.tree, file.base+token.Pos(change.Start), file.base+token.Pos(change.End))
	mutated, err := c.checkSplice(path, lineage[1], change)
	if err != nil {
		var typed types.Error
		if errors.As(err, &typed) {
			err = errors.New(typed.Msg)
		}
		return map[string]string{"unviable": err.Error()}
	}
	for _, node := range lineage {
		if declaration, ok := node.(*ast.GenDecl); ok && declaration.Tok == token.CONST {
			return "constant"
		}
	}
	return finder{c, file, change, mutated}.host(lineage)
}

// checkSplice checks a function by itself where that gives the same answer, since it is much quicker.
func (c *checked) checkSplice(path string, declaration ast.Node, change mutant) (splice, error) {
	file := c.sources[path]
	function, ok := declaration.(*ast.FuncDecl)
	if !ok || hasDotImport(file.tree) {
		return c.checkPackage(path, change)
	}
	if !strings.Contains(file.text[function.Pos()-file.base:function.Type.Params.Pos()-file.base], "[") {
		return c.checkFunction(file, function, change, file.tree.Name.Pos())
	}
	// The scope that holds type parameters also holds the original's locals, which may hide other names.
	if mutated, err := c.checkFunction(file, function, change, function.Type.Params.Opening); err == nil {
		return mutated, nil
	}
	return c.checkPackage(path, change)
}

func hasDotImport(tree *ast.File) bool {
	for _, imported := range tree.Imports {
		if imported.Name != nil && imported.Name.Name == "." {
			return true
		}
	}
	return false
}

// checkFunction checks one mutated function as a literal, in the scope at a position.
func (c *checked) checkFunction(file *source, function *ast.FuncDecl, change mutant, scope token.Pos) (splice, error) {
	start, end := int(function.Type.Params.Pos()-file.base), int(function.End()-file.base)
	opening, rest := "func(", file.text[start+1:change.Start]+change.Text+file.text[change.End:end]
	if receiver := function.Recv; receiver != nil && len(receiver.List[0].Names) > 0 {
		opening += file.text[receiver.List[0].Pos()-file.base:receiver.List[0].End()-file.base] + ","
		// Either all parameters have names or none.
		if list := function.Type.Params.List; len(list) > 0 && len(list[0].Names) == 0 {
			opening += "_ func("
			closing := int(function.Type.Params.Closing-file.base) - start - 1
			rest, start = rest[:closing]+")"+rest[closing:], start-1
		}
	}
	text, base := opening+rest, token.Pos(c.files.Base()+len(opening)-start-1)
	literal, err := parser.ParseExprFrom(c.files, "", text, parser.SkipObjectResolution)
	if err != nil {
		return splice{}, err
	}
	info := newInfo()
	if err := types.CheckExpr(c.files, c.types, scope, literal, info); err != nil {
		return splice{}, err
	}
	return splice{literal, info, base}, c.lostImport(file, function, info)
}

// lostImport finds an import that only the mutated code used.
func (c *checked) lostImport(file *source, function *ast.FuncDecl, mutated *types.Info) error {
	if file.users == nil {
		file.users = map[*types.PkgName]map[ast.Decl]bool{}
		for _, declaration := range file.tree.Decls {
			ast.Inspect(declaration, func(node ast.Node) bool {
				name, _ := node.(*ast.Ident)
				if imported, ok := c.info.Uses[name].(*types.PkgName); ok {
					if file.users[imported] == nil {
						file.users[imported] = map[ast.Decl]bool{}
					}
					file.users[imported][declaration] = true
				}
				return true
			})
		}
	}
	used := map[types.Object]bool{}
	for _, object := range mutated.Uses {
		used[object] = true
	}
	if parameters := function.Type.TypeParams; parameters != nil {
		ast.Inspect(parameters, func(node ast.Node) bool {
			name, _ := node.(*ast.Ident)
			used[c.info.Uses[name]] = true
			return true
		})
	}
	for imported, users := range file.users {
		if len(users) == 1 && users[function] && !used[imported] {
			return errors.New(strconv.Quote(imported.Imported().Path()) + " imported and not used")
		}
	}
	return nil
}

func (c *checked) checkPackage(path string, change mutant) (splice, error) {
	text, base := c.sources[path].text, token.Pos(c.files.Base())
	tree, err := parser.ParseFile(c.files, path, text[:change.Start]+change.Text+text[change.End:], parser.SkipObjectResolution)
	if err != nil {
		return splice{}, err
	}
	trees, info := []*ast.File{tree}, newInfo()
	for other, file := range c.sources {
		if other != path {
			trees = append(trees, file.tree)
		}
	}
	_, err = c.settings.Check(c.listed.ImportPath, c.files, trees, info)
	return splice{tree, info, base}, err
}

// enclosing gives the nodes that hold a span, from the outside in.
func enclosing(root ast.Node, start, end token.Pos) []ast.Node {
	var lineage []ast.Node
	ast.Inspect(root, func(node ast.Node) bool {
		holds := node != nil && node.Pos() <= start && end <= node.End()
		if holds {
			lineage = append(lineage, node)
		}
		return holds
	})
	return lineage
}
