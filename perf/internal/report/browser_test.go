package report_test

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A browser is one tab of Chromium, driven through the DevTools protocol on two pipes.
type browser struct {
	in       *os.File
	out      *bufio.Reader
	attached string
	calls    int
	loaded   bool
	problems []string // errors, breaches of the policy, and requests
}

type object = map[string]any

func startBrowser(t *testing.T) *browser {
	if testing.Short() {
		t.Skip("this starts Chromium")
	}
	program, err := exec.LookPath("chromium")
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("there is no chromium; ci/install-tools.sh installs it")
	}
	commands, in, err := os.Pipe()
	require.NoError(t, err)
	out, replies, err := os.Pipe()
	require.NoError(t, err)
	profile, err := os.MkdirTemp("", "chromium") //nolint:usetesting // its children may still write there after it ends
	require.NoError(t, err)
	// Its sandbox does not start in a container.
	cmd := exec.Command(program, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--remote-debugging-pipe",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+profile)
	cmd.ExtraFiles = []*os.File{commands, replies}
	require.NoError(t, cmd.Start())
	commands.Close()
	replies.Close()
	t.Cleanup(func() {
		in.Close() // which ends it
		defer time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		out.Close()
		os.RemoveAll(profile)
	})
	require.NoError(t, out.SetReadDeadline(time.Now().Add(3*time.Minute)))
	b := &browser{in: in, out: bufio.NewReader(out)}
	tab := b.call(t, "Target.createTarget", object{"url": "about:blank"})
	b.attached = b.call(t, "Target.attachToTarget", object{"targetId": tab["targetId"], "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.call(t, domain+".enable", object{})
	}
	return b
}

func (b *browser) call(t *testing.T, method string, params object) object {
	b.calls++
	message := object{"id": b.calls, "method": method, "params": params}
	if b.attached != "" {
		message["sessionId"] = b.attached
	}
	text, err := json.Marshal(message)
	require.NoError(t, err)
	_, err = b.in.Write(append(text, 0))
	require.NoError(t, err)
	for {
		if id, result := b.receive(t); id == b.calls {
			return result
		}
	}
}

func (b *browser) receive(t *testing.T) (id int, result object) {
	text, err := b.out.ReadString(0)
	require.NoError(t, err)
	text = strings.TrimSuffix(text, "\x00")
	var message struct {
		ID                    int
		Method                string
		Params, Result, Error object
	}
	require.NoError(t, json.Unmarshal([]byte(text), &message))
	require.Nil(t, message.Error)
	b.loaded = b.loaded || message.Method == "Page.loadEventFired"
	request := message.Method == "Network.requestWillBeSent" && message.Params["type"] != "Document"
	if request || slices.Contains([]string{"Runtime.exceptionThrown", "Log.entryAdded"}, message.Method) {
		b.problems = append(b.problems, text)
	}
	return message.ID, message.Result
}

func (b *browser) open(t *testing.T, page string) {
	path := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(path, []byte(page), 0o600))
	b.loaded = false
	b.problems = nil
	b.call(t, "Page.navigate", object{"url": "file://" + path})
	for !b.loaded {
		b.receive(t)
	}
	b.eval(t, "drawn")
}

func (b *browser) eval(t *testing.T, expression string) any {
	reply := b.call(t, "Runtime.evaluate", object{"expression": expression, "awaitPromise": true, "returnByValue": true})
	require.Nil(t, reply["exceptionDetails"])
	return reply["result"].(object)["value"]
}

// texts are those of the matching elements that can be seen.
func (b *browser) texts(t *testing.T, selector string) []any {
	return b.eval(t, "all(`"+selector+"`).filter(e => e.checkVisibility()).map(e => e.textContent)").([]any)
}

func (b *browser) click(t *testing.T, selector string) { b.eval(t, "all(`"+selector+"`)[0].click()") }

func (b *browser) enter(t *testing.T, selector, text string) {
	b.eval(t, "all(`"+selector+"`)[0].select()")
	b.call(t, "Input.insertText", object{"text": text})
}
