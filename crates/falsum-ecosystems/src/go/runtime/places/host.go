package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// A host is copied for each of its mutants, so one longer than this gives way to a smaller one inside it.
const longestHost = 400

type form struct {
	Shape string `json:"shape"`
	Type  string `json:"type,omitempty"`
}

// finder chooses the code that a switch wraps.
type finder struct {
	*checked
	file    *source
	change  mutant
	mutated splice
}

// host takes the outermost node that will do, since that keeps the order of evaluation within it.
func (f finder) host(lineage []ast.Node) interface{} {
	var best interface{}
	for index := len(lineage) - 1; index > 0; index-- {
		node, parent := lineage[index], lineage[index-1]
		start, end := int(node.Pos()-f.file.base), int(node.End()-f.file.base)
		if end-start > longestHost && best != nil {
			break
		}
		found := f.formOf(node, parent, lineage[:index-1])
		if found.Shape == "body" {
			start, end = start+1, end-1
		}
		if found.Shape != "" {
			best = map[string]interface{}{"host": map[string]interface{}{"start": start, "end": end, "form": found}}
		}
		if _, isStatement := node.(ast.Stmt); isStatement {
			break
		}
	}
	if best == nil {
		return "unknown"
	}
	return best
}

func (f finder) formOf(node, parent ast.Node, outer []ast.Node) form {
	text := f.file.text[node.Pos()-f.file.base : node.End()-f.file.base]
	isWhole := len(text) == f.change.End-f.change.Start
	// These mean something else within a function literal.
	needsFrame := strings.Contains(text, "recover()") || strings.Contains(text, "runtime.Caller")
	switch node := node.(type) {
	case *ast.BlockStmt:
		switch parent.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			if isWhole {
				return form{Shape: "body"}
			}
		}
	case ast.Stmt:
		if !isSimple(node, isWhole) {
			break
		}
		switch parent := parent.(type) {
		case *ast.BlockStmt, *ast.CaseClause:
			return form{Shape: "statement"}
		case *ast.LabeledStmt:
			if _, isLoop := node.(*ast.RangeStmt); !isLoop {
				return form{Shape: "statement"}
			}
		case *ast.CommClause:
			if parent.Comm != node {
				return form{Shape: "statement"}
			}
		case *ast.TypeSwitchStmt:
		default:
			if !needsFrame {
				return form{Shape: "clause"}
			}
		}
	case ast.Expr:
		if isCondition(node, parent, outer) {
			return form{Shape: "condition"}
		}
		if spelled := f.typeOf(node); spelled != "" && !needsFrame && f.isPlainValue(node, parent, outer) {
			return form{"value", spelled}
		}
	}
	return form{}
}

// isSimple tells whether a statement can go into a block of its own.
func isSimple(statement ast.Stmt, isWhole bool) bool {
	switch statement := statement.(type) {
	case *ast.AssignStmt:
		return statement.Tok != token.DEFINE
	case *ast.RangeStmt:
		return isWhole
	case *ast.ExprStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.GoStmt, *ast.DeferStmt, *ast.ReturnStmt, *ast.BranchStmt:
		return true
	}
	return false
}

func isCondition(node ast.Expr, parent ast.Node, outer []ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.IfStmt:
		return parent.Cond == node
	case *ast.ForStmt:
		return parent.Cond == node
	case *ast.CaseClause:
		statement, ok := outer[len(outer)-2].(*ast.SwitchStmt)
		return ok && statement.Tag == nil
	}
	return false
}

// isPlainValue tells whether the result of a call could stand where an expression does.
func (f finder) isPlainValue(node ast.Expr, parent ast.Node, outer []ast.Node) bool {
	facts := f.info.Types[node]
	if !facts.IsValue() || facts.IsNil() {
		return false
	}
	if _, isTuple := facts.Type.(*types.Tuple); isTuple {
		_, isCall := node.(*ast.CallExpr)
		return isCall
	}
	switch parent := parent.(type) {
	case *ast.AssignStmt:
		return node.Pos() > parent.TokPos && !isReceive(node)
	case *ast.ValueSpec, *ast.SwitchStmt, *ast.CaseClause, *ast.ReturnStmt, *ast.SendStmt:
		return true
	case *ast.RangeStmt:
		return parent.X == node
	case *ast.CallExpr:
		return parent.Fun != node && f.info.Types[parent].Value == nil
	case *ast.BinaryExpr:
		return f.info.Types[parent].Value == nil
	case *ast.IndexExpr:
		return parent.Index == node
	case *ast.SliceExpr:
		return parent.X != node
	case *ast.CompositeLit:
		return !isElided(node)
	case *ast.KeyValueExpr:
		_, isMap := f.info.Types[outer[len(outer)-1].(ast.Expr)].Type.Underlying().(*types.Map)
		return (parent.Value == node || isMap) && !isElided(node)
	}
	return false
}

func isReceive(node ast.Expr) bool {
	unary, ok := node.(*ast.UnaryExpr)
	return ok && unary.Op == token.ARROW
}

func isElided(node ast.Expr) bool {
	literal, ok := node.(*ast.CompositeLit)
	return ok && literal.Type == nil
}

// typeOf spells an expression's type, if the file can name it and the mutant leaves it as it was.
func (f finder) typeOf(node ast.Expr) string {
	start := node.Pos() - f.file.base + f.mutated.base
	end := node.End() - f.file.base + f.mutated.base + token.Pos(len(f.change.Text)-(f.change.End-f.change.Start))
	spelled, ok := f.spell(f.info.Types[node].Type, node.Pos())
	for _, twin := range enclosing(f.mutated.root, start, end) {
		if twin, isExpression := twin.(ast.Expr); ok && isExpression && twin.Pos() >= start-1 && twin.End() <= end+1 {
			if other, _ := f.spell(f.mutated.info.Types[twin].Type, token.NoPos); other == spelled {
				return spelled
			}
		}
	}
	return ""
}

// spell writes a type or a list of them, and tells whether that text means the same at a position.
func (f finder) spell(kind types.Type, at token.Pos) (string, bool) {
	if kind == nil {
		return "", false
	}
	if tuple, isTuple := kind.(*types.Tuple); isTuple {
		parts, all := make([]string, tuple.Len()), tuple.Len() > 0
		for index := range parts {
			part, ok := f.spell(tuple.At(index).Type(), at)
			parts[index], all = part, all && ok
		}
		return strings.Join(parts, ", "), all
	}
	spelled := types.TypeString(kind, func(other *types.Package) string {
		for _, imported := range f.file.tree.Imports {
			if path, _ := strconv.Unquote(imported.Path.Value); path == other.Path() && imported.Name != nil {
				return imported.Name.Name
			}
		}
		if other.Path() == f.types.Path() {
			return ""
		}
		return other.Name()
	})
	if !at.IsValid() {
		return spelled, false
	}
	meant, err := types.Eval(f.files, f.types, at, spelled)
	return spelled, err == nil && meant.IsType() && types.Identical(meant.Type, kind)
}
