package manual

import (
	"net/url"
	"os"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinksLeadSomewhere(t *testing.T) {
	pages := readManual(t)
	anchors := map[string][]string{}
	for _, p := range pages {
		anchors[p.name] = p.anchors
	}
	for _, p := range pages {
		for _, link := range p.links {
			address, err := url.Parse(link)
			require.NoError(t, err, p.name)
			if address.IsAbs() {
				continue
			}
			target := p.name
			if address.Path != "" {
				target = path.Join(path.Dir(p.name), address.Path)
			}
			_, err = os.Stat(path.Join(root, target))
			if assert.NoError(t, err, p.name) && address.Fragment != "" {
				assert.Contains(t, anchors[target], address.Fragment, "%s links to %s", p.name, link)
			}
		}
	}
}

func TestTheREADMELinksToEveryPage(t *testing.T) {
	pages := readManual(t)
	i := slices.IndexFunc(pages, func(p page) bool { return p.name == "README.md" })
	readme := pages[i]
	for _, p := range pages {
		if path.Dir(p.name) == "docs" {
			assert.Contains(t, readme.links, p.name)
		}
	}
}
