package ci

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The header of an if declares what its condition tests, as in "if err := f(); err != nil",
// and does nothing else. Any other work there is easy to miss.
func TestNoWorkHidesInAHeader(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != ".." && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if !hasPlainHeader(node) {
				t.Errorf("%v: move the header's statement to a line of its own", files.Position(node.Pos()))
			}
		}
		return nil
	})
	require.NoError(t, err)
}

func hasPlainHeader(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.IfStmt:
		return n.Init == nil || declaresPartOf(n.Init, n.Cond)
	case *ast.SwitchStmt:
		return n.Init == nil || declaresPartOf(n.Init, n.Body) || n.Tag != nil && declaresPartOf(n.Init, n.Tag)
	}
	return true
}

// declaresPartOf reports whether a statement declares, from one expression, a name that a condition uses.
func declaresPartOf(statement ast.Stmt, condition ast.Node) bool {
	declaration, ok := statement.(*ast.AssignStmt)
	if !ok || declaration.Tok != token.DEFINE || len(declaration.Rhs) != 1 {
		return false
	}
	for node := range ast.Preorder(condition) {
		used, ok := node.(*ast.Ident)
		if ok && slices.ContainsFunc(declaration.Lhs, func(name ast.Expr) bool { return name.(*ast.Ident).Name == used.Name }) {
			return true
		}
	}
	return false
}
