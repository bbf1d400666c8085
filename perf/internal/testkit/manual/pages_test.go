package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const root = "../../../.."

// A page is a Markdown file, or the examples in one command's help.
type page struct {
	name    string // a file's path in the repository
	blocks  []block
	spans   []string // the pieces of code within the prose
	links   []string // and images
	anchors []string // of the headings
}

// A block is a code block. Its language is empty if it is not marked.
type block struct {
	language string
	text     string
}

// readManual reads every page that is a file.
func readManual(t *testing.T) []page {
	docs, err := filepath.Glob(root + "/docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, docs)
	var pages []page
	for _, path := range append(docs, root+"/README.md", root+"/baselines/published/README.md") {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		pages = append(pages, parse(strings.TrimPrefix(path, root+"/"), source))
	}
	return pages
}

func parse(name string, source []byte) page {
	p := page{name: name}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	document := parser.Parse(text.NewReader(source))
	// Walk fails only if the function does.
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{string(n.Language(source)), string(n.Lines().Value(source))})
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, block{"", string(n.Lines().Value(source))})
		case *ast.CodeSpan:
			p.spans = append(p.spans, words(n, source))
		case *ast.Link:
			p.links = append(p.links, string(n.Destination))
		case *ast.Image:
			p.links = append(p.links, string(n.Destination))
		case *ast.Heading:
			p.anchors = append(p.anchors, anchor(words(n, source)))
		}
		return ast.WalkContinue, nil
	})
	return p
}

// words is a node's text, without its markup.
func words(node ast.Node, source []byte) (all string) {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += words(child, source)
	}
	return all
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor is the name by which a link on GitHub refers to a heading.
func anchor(heading string) string {
	plain := punctuation.ReplaceAllString(strings.ToLower(heading), "")
	return strings.ReplaceAll(plain, " ", "-")
}

var (
	continuation = regexp.MustCompile(`\s*\\\n\s*`)
	comment      = regexp.MustCompile(`(^|\s)#.*`)
)

// commands returns the block's shell commands, each on one line and without its comment.
func (b block) commands() (all []string) {
	for line := range strings.Lines(continuation.ReplaceAllString(b.text, " ")) {
		command := strings.TrimSpace(comment.ReplaceAllString(line, ""))
		if command != "" {
			all = append(all, command)
		}
	}
	return all
}

func TestAPageIsTakenApart(t *testing.T) {
	p := parse("a.md", []byte("# Grid's `go test`\n\n| a |\n| - |\n| [`b`](b.md#c) |\n\n1. Then:\n\n   ```sh\n   # first\n   one \\\n     two   # why\n   three a#b\n   ```\n"))
	assert.Equal(t, []string{"grids-go-test"}, p.anchors)
	assert.Equal(t, []string{"b.md#c"}, p.links)
	assert.Equal(t, []string{"go test", "b"}, p.spans)
	require.Len(t, p.blocks, 1)
	assert.Equal(t, []string{"one two", "three a#b"}, p.blocks[0].commands())
}
