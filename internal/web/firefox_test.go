package web_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gittasks/internal/testrepo"
)

// Firefox brings back more of a form than Chromium does, and does so on a reload too.
func TestBackAndReloadInFirefox(t *testing.T) {
	testrepo.Long(t)
	t.Parallel()
	repo := withTasks(t, map[string]string{"a": ""})
	f := startFirefox(t, repo.Serve("--no-auth").URL)
	backAndReload(t, repo, f)

	repo.Tasks("edit", "a", "--spec", "- [ ] One")
	f.open("/task/a")
	f.click("#criterion-1")
	f.until(`document.querySelector("#criterion-1[checked]")`)
	f.leave(`location.assign("/tasks")`)
	repo.Tasks("edit", "a", "--uncheck", "1")
	f.leave("history.back()")
	f.until(`!document.querySelector("#criterion-1").checked`)
}

// firefox drives one window through Marionette, whose messages are JSON, each after its length and a colon.
type firefox struct {
	t    *testing.T
	url  string
	conn net.Conn
	in   *bufio.Reader
}

func startFirefox(t *testing.T, url string) *firefox {
	program, err := exec.LookPath("firefox-esr")
	if err != nil {
		program = testrepo.Program(t, "firefox")
	}
	// With port 0 it chooses one, and writes that to the profile. Without DNS it calls nobody.
	profile := t.TempDir()
	const settings = `user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);`
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	process := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	f := &firefox{t: t, url: url}
	t.Cleanup(func() {
		// Its children write to the profile until they are told to stop.
		if f.conn == nil || f.call("Marionette:Quit", struct{}{}, nil) != nil {
			_ = process.Process.Kill()
		}
		_ = process.Wait()
	})
	testrepo.Eventually(t, "Firefox listens", func() bool {
		if port, _ := os.ReadFile(filepath.Join(profile, "MarionetteActivePort")); len(port) > 0 {
			f.conn, _ = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return f.conn != nil
	})
	f.in = bufio.NewReader(f.conn)
	if _, err := f.read(); err != nil { // a greeting
		t.Fatal(err)
	}
	f.must("WebDriver:NewSession", struct{}{}, nil)
	return f
}

func (f *firefox) read() ([]byte, error) {
	var size int
	_ = f.conn.SetDeadline(time.Now().Add(patience))
	if _, err := fmt.Fscanf(f.in, "%d:", &size); err != nil {
		return nil, err
	}
	message := make([]byte, size)
	_, err := io.ReadFull(f.in, message)
	return message, err
}

// call runs a command, and decodes its result's value into value, unless that is nil.
func (f *firefox) call(command string, parameters, value any) error {
	request, _ := json.Marshal([]any{0, 1, command, parameters})
	if _, err := fmt.Fprintf(f.conn, "%d:%s", len(request), request); err != nil {
		return err
	}
	message, err := f.read()
	if err != nil {
		return err
	}
	var failure *struct{ Error, Message string }
	if err := json.Unmarshal(message, &[]any{new(int), new(int), &failure, &struct{ Value any }{value}}); err != nil || failure == nil {
		return err
	}
	return fmt.Errorf("%s: %s: %s", command, failure.Error, failure.Message)
}

func (f *firefox) must(command string, parameters, value any) {
	f.t.Helper()
	if err := f.call(command, parameters, value); err != nil {
		f.t.Fatal(err)
	}
}

func (f *firefox) eval(script string, value any) error {
	return f.call("WebDriver:ExecuteScript", map[string]any{"script": script, "args": []any{}}, value)
}

func (f *firefox) until(format string, args ...any) {
	f.t.Helper()
	expression := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		var met bool
		if _ = f.eval(`return "ready" in document.documentElement.dataset && !!(`+expression+`)`, &met); met {
			return
		}
	}
	var text string
	err := f.eval(`return document.body.innerText + document.querySelector("textarea")?.value`, &text)
	f.t.Fatalf("never true: %s\n%s %v", expression, text, err)
}

func (f *firefox) open(path string) {
	f.t.Helper()
	f.must("WebDriver:Navigate", map[string]string{"url": f.url + path}, nil)
	f.until("true")
}

func (f *firefox) element(selector string) (id string) {
	f.t.Helper()
	var reference map[string]string
	f.must("WebDriver:FindElement", map[string]string{"using": "css selector", "value": selector}, &reference)
	return reference["element-6066-11e4-a52e-4f735466cecf"] // WebDriver's name for it
}

func (f *firefox) click(selector string) {
	f.t.Helper()
	f.must("WebDriver:ElementClick", map[string]string{"id": f.element(selector)}, nil)
}

func (f *firefox) append(selector, text string) {
	f.t.Helper()
	f.must("WebDriver:ElementSendKeys", map[string]string{"id": f.element(selector), "text": text}, nil)
}

func (f *firefox) leave(script string) {
	f.t.Helper()
	if err := f.eval(fmt.Sprintf(leaving, script), nil); err != nil {
		f.t.Fatal(err)
	}
	f.until("!window.left")
}
