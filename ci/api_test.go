//go:build linux && cgo

package ci

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Programs rely on every line of api.txt. Add lines by hand; never change or remove one.
func TestTheExportedAPIIsAsPromised(t *testing.T) {
	output, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", module+"perf/...", module+"kernels/...").Output()
	require.NoError(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var api []string
	for path := range exports {
		if !strings.HasPrefix(path, module) || strings.Contains(path, "/internal/") {
			continue
		}
		pkg, err := packages.Import(path)
		require.NoError(t, err)
		for _, name := range pkg.Scope().Names() {
			for _, line := range declarations(pkg.Scope().Lookup(name)) {
				assert.NotContains(t, line, "/internal/", "nobody outside can name that type")
				api = append(api, strings.TrimPrefix(path, module)+": "+line)
			}
		}
	}
	slices.Sort(api)
	promised, err := os.ReadFile("testdata/api.txt")
	require.NoError(t, err)
	assert.Equal(t, string(promised), strings.Join(api, "\n")+"\n")
}

// declarations has a line for an exported name, and one for each of its fields and methods.
func declarations(o types.Object) (lines []string) {
	if !o.Exported() {
		return nil
	}
	spell := func(t types.Type) string {
		return types.TypeString(t, func(p *types.Package) string {
			if strings.Contains(p.Path(), "/internal/") {
				return p.Path()
			}
			return p.Name()
		})
	}
	if c, isConstant := o.(*types.Const); isConstant {
		return []string{fmt.Sprint(o.Name(), " ", spell(o.Type()), " = ", c.Val())}
	}
	if _, isType := o.(*types.TypeName); !isType {
		return []string{o.Name() + " " + spell(o.Type())}
	}
	member := func(m types.Object) {
		if m.Exported() {
			lines = append(lines, o.Name()+"."+m.Name()+" "+spell(m.Type()))
		}
	}
	kind := spell(o.Type().Underlying())
	receiver := types.Type(types.NewPointer(o.Type()))
	switch u := o.Type().Underlying().(type) {
	case *types.Struct:
		kind = "struct"
		for field := range u.Fields() {
			member(field)
		}
	case *types.Interface:
		kind = "interface"
		receiver = o.Type()
	}
	for method := range types.NewMethodSet(receiver).Methods() {
		member(method.Obj())
	}
	return append(lines, o.Name()+" type "+kind)
}
