package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"time"
)

// dashboard is `git tasks serve`, running on a free port of the loopback address.
type dashboard struct {
	bench   *bench
	process *exec.Cmd
	url     string
}

func (b *bench) startDashboard(s store) (*dashboard, error) {
	d := &dashboard{bench: b, process: b.command(s.dir, s.binary, "serve", "--no-auth", "--addr", "127.0.0.1:0", "--json")}
	d.process.Stderr = b.log
	out, err := d.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := d.process.Start(); err != nil {
		return nil, err
	}
	var reply struct{ Data struct{ URL string } }
	if err := json.NewDecoder(out).Decode(&reply); err != nil || reply.Data.URL == "" {
		d.stop()
		return nil, errors.Join(errors.New("the dashboard did not say where it listens"), err)
	}
	d.url = reply.Data.URL
	return d, nil
}

// stop kills the server, which has only been read from.
func (d *dashboard) stop() {
	_ = d.process.Process.Kill()
	_ = d.process.Wait()
}

// page is a request for the page at a path. Its vary may prepare a run, and gives no argument.
func (d *dashboard) page(path, want string) *call {
	return &call{server: d, program: path, want: want}
}

func (d *dashboard) time(c *call) (sample, error) {
	if c.vary != nil {
		if _, err := c.vary(c.runs); err != nil {
			return sample{}, err
		}
	}
	c.runs++
	request, err := http.NewRequestWithContext(d.bench.ctx, http.MethodGet, d.url+c.program, nil)
	if err != nil {
		return sample{}, err
	}
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return sample{}, err
	}
	defer func() { _ = response.Body.Close() }()
	page, err := io.ReadAll(response.Body)
	took := time.Since(start)
	if err == nil && (response.StatusCode != http.StatusOK || !bytes.Contains(page, []byte(c.want))) {
		err = fmt.Errorf("the page %s (%s) lacks %q: %.2000s", c.program, response.Status, c.want, page)
	}
	return sample{wall: took, peak: d.peakSoFar()}, err
}

// peakSoFar is the most memory that the server has had since it started. Only Linux tells it of a running process.
func (d *dashboard) peakSoFar() int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.process.Process.Pid))
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes int64
	_, _ = fmt.Sscan(string(rest), &kibibytes)
	return kibibytes << 10
}
