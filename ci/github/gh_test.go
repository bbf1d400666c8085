//go:build linux && cgo

package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"
)

const (
	bot = "github-actions[bot]"
	api = "https://api.github.test/"

	comments = "repos/team/kernels/issues/7/comments"
	pulls    = "repos/team/kernels/pulls"
	reviews  = "repos/team/kernels/actions/runs/99/approvals"
)

// An object is a comment, a pull request or a review of a run, as the REST API has it.
type object = map[string]any

// A hub is what the fake gh knows. It keeps that in the file that HUB names.
type hub struct {
	Host     string
	Head     string // of pull request 7
	ReadOnly bool
	Lists    map[string][]object
}

func (h *hub) add(list string, o object) {
	o["url"] = fmt.Sprintf("%s%s/%d", api, list, len(h.Lists[list]))
	o["html_url"] = o["url"]
	h.Lists[list] = append(h.Lists[list], o)
}

func (h *hub) load(path string) error {
	text, err := os.ReadFile(path)
	*h = hub{}
	return errors.Join(err, json.Unmarshal(text, h))
}

func (h *hub) save(path string) error {
	text, err := json.Marshal(h)
	return errors.Join(err, os.WriteFile(path, text, 0o600))
}

// serve returns the pages of the answer.
func (h *hub) serve(method, path string, fields object) (pages []any, err error) {
	switch body, _ := fields["body"].(string); {
	case method != "GET" && h.ReadOnly:
		return nil, errors.New("HTTP 403: Resource not accessible by integration")
	case len(body) > 65536:
		return nil, errors.New("HTTP 422: the body is too long")
	case method == "GET" && path == pulls+"/7":
		return []any{object{"head": object{"sha": h.Head}}}, nil
	case method == "GET" && (path == comments || path == pulls || path == reviews):
		list := slices.DeleteFunc(slices.Clone(h.Lists[path]), func(o object) bool {
			return fields["head"] != nil && fields["head"] != fmt.Sprint("team:", o["head"])
		})
		for ; len(list) > 30; list = list[30:] {
			pages = append(pages, list[:30])
		}
		return append(pages, list), nil
	case method == "POST" && (path == comments || path == pulls):
		fields["user"] = object{"login": bot}
		h.add(path, fields)
		return []any{fields}, nil
	case method == "PATCH":
		for _, o := range h.Lists[filepath.Dir(path)] {
			if o["url"] == api+path {
				o["body"] = body
				return []any{o}, nil
			}
		}
	}
	return nil, fmt.Errorf("HTTP 404: %s %s", method, path)
}

// authenticate wants the token in the variable that gh reads for the host.
func (h *hub) authenticate() error {
	variable := "GH_ENTERPRISE_TOKEN"
	if h.Host == "github.com" {
		variable = "GH_TOKEN"
	}
	if os.Getenv("GH_HOST") != h.Host || os.Getenv(variable) == "" {
		return fmt.Errorf("expected GH_HOST=%s and %s", h.Host, variable)
	}
	return nil
}

// gh imitates as much of gh api as the scripts use.
func gh() error {
	cmd := &cobra.Command{Use: "gh api ENDPOINT", Args: cobra.ExactArgs(2), SilenceUsage: true}
	flags := cmd.Flags()
	method, format, paginate := flags.String("method", "GET", ""), flags.String("template", "", ""), flags.Bool("paginate", false, "")
	raw, typed := flags.StringArray("raw-field", nil, ""), flags.String("field", "", "")
	flags.Bool("silent", false, "")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if args[0] != "api" {
			return errors.New("expected gh api")
		}
		fields := object{}
		for _, field := range *raw {
			key, value, _ := strings.Cut(field, "=")
			fields[key] = value
		}
		if key, ok := strings.CutSuffix(*typed, "=@-"); ok {
			text, err := io.ReadAll(os.Stdin)
			if err != nil {
				return err
			}
			fields[key] = string(text)
		}
		var h hub
		output, err := template.New("").Parse(*format)
		if err := errors.Join(err, h.load(os.Getenv("HUB"))); err != nil {
			return err
		}
		if err := h.authenticate(); err != nil {
			return err
		}
		pages, err := h.serve(*method, strings.TrimPrefix(args[1], api), fields)
		for i, page := range pages {
			if i == 0 || *paginate {
				err = errors.Join(err, output.Execute(os.Stdout, page))
			}
		}
		return errors.Join(err, h.save(os.Getenv("HUB")))
	}
	return cmd.Execute()
}
