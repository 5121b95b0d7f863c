package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"gittasks/internal/engine"
	"gittasks/internal/fault"
	"gittasks/internal/httpguard"
	"gittasks/internal/warm"
	"gittasks/internal/web"
	"gittasks/mcp"
)

type serveOptions struct {
	addr             string
	hosts, toolsets  []string
	noAuth, readOnly bool
	fetch            time.Duration
}

// serving is where a server can be reached.
type serving struct {
	URL string `json:"url"`
	// Login signs one browser in to the dashboard, once. It is absent with --no-auth.
	Login string `json:"login,omitempty"`
	MCP   string `json:"mcp"`
	SSE   string `json:"sse"`
}

func (a *app) serveCommand() *cobra.Command {
	o := serveOptions{addr: "127.0.0.1:7420"}
	c := a.command("serve", "Serve the dashboard, and MCP over HTTP").help(
		"Serves the dashboard, and prints a link that signs in once. Set a password on its Admin page to sign in again.\n"+
			"Beside it is MCP: streamable HTTP at /mcp and the older SSE at /sse. Each agent needs a key from `git tasks agent onboard NAME`.\n"+
			"The server speaks plain HTTP: off loopback, put a TLS proxy in front of it.",
		"serve", "serve --read-only --fetch 60s", "serve --addr 0.0.0.0:7420 --allow-host tasks.example.com --tools all")
	c.flag(&o.addr, "addr", "listen on `HOST:PORT`; port 0 takes a free one")
	c.flag(&o.hosts, "allow-host", "also answer to the host `NAME` (repeatable)")
	c.flag(&o.noAuth, "no-auth", "need no key or sign-in (loopback only)")
	c.flag(&o.readOnly, "read-only", "refuse every change")
	c.flag(&o.fetch, "fetch", "fetch remote branches and claims every `INTERVAL`, such as 60s")
	return c.toolsFlag(&o.toolsets).does(func(ctx context.Context) error { return a.serve(ctx, o) })
}

func (a *app) serve(ctx context.Context, o serveOptions) error {
	address, err := net.ResolveTCPAddr("tcp", o.addr)
	if err != nil {
		return fault.New(fault.Usage, "%w", err).On("addr").Remedy("Give --addr as HOST:PORT, such as 127.0.0.1:7420.")
	}
	if o.noAuth && (!address.IP.IsLoopback() || len(o.hosts) > 0) {
		return fault.New(fault.Usage, "--no-auth is only for a loopback address, without --allow-host").
			Remedy("Leave it out, and give each agent a key: git tasks agent onboard NAME")
	}
	if o.fetch != 0 && o.fetch < time.Second {
		return fault.New(fault.Usage, "--fetch needs an interval of a second or more").On("fetch").Remedy("Try --fetch 60s.")
	}
	if !o.readOnly {
		defer a.pushInBackground()()
	}
	collectSooner()
	ctx, release := warm.With(ctx)
	defer release()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"ok":true}`+"\n")
	})
	drain, err := mcp.Mount(ctx, mux, mcp.HTTPOptions{Options: a.mcpOptions(o.toolsets), NoAuth: o.noAuth, ReadOnly: o.readOnly})
	if err != nil {
		return err
	}
	login, err := web.Mount(ctx, mux, web.Options{
		Dir: a.workingDir(), Tag: a.engine().Tag, NoAuth: o.noAuth, ReadOnly: o.readOnly, Pusher: a.pusher,
		ForTeam: !address.IP.IsLoopback() || len(o.hosts) > 0,
	})
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fault.New(fault.Invalid, "%w", err).On("addr").Remedy("Choose another address with --addr.")
	}
	url := urlOf(listener.Addr().(*net.TCPAddr))
	where := serving{URL: url, MCP: url + "/mcp", SSE: url + "/sse"}
	if login != "" {
		where.Login = url + login
	}
	err = answer(a, engine.Reply[serving]{OK: true, Data: where}, nil, a.printServing)
	if err := errors.Join(err, a.out.Flush(), a.err.Flush()); err != nil {
		return errors.Join(err, listener.Close())
	}
	if o.fetch > 0 {
		var fetching sync.WaitGroup
		defer fetching.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		fetching.Go(func() { keepFetching(ctx, engine.Engine{Dir: a.workingDir()}, o.fetch) })
	}
	hosts := httpguard.Hosts{Loopback: address.IP.IsLoopback(), Names: o.hosts}
	return serveUntil(ctx, listener, hosts.Guard(mux), drain)
}

func urlOf(address *net.TCPAddr) string {
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}

func (a *app) printServing(s serving) {
	a.out.Linef("Dashboard  %s", s.URL)
	if s.Login != "" {
		a.out.Linef("Sign in    %s  (works once)", s.Login)
	}
	a.out.Linef("MCP        %s  (SSE: %s)", s.MCP, s.SSE)
}

// keepFetching fetches now and after each interval. It reports a failure once, until something else happens.
func keepFetching(ctx context.Context, t engine.Engine, interval time.Duration) {
	const longest = 5 * time.Minute
	var reported string
	for ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(ctx, longest)
		_, err := t.Fetch(attempt)
		cancel()
		if err == nil {
			reported = ""
		} else if ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			slog.Warn("cannot fetch; remote branches and claims may be out of date", "cause", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}

// serveUntil serves until ctx ends. Then it takes no new connection, lets the
// calls under way answer, and ends the streams that would never end themselves.
func serveUntil(ctx context.Context, listener net.Listener, handler http.Handler, drain func()) error {
	const answersLeave, handlersEnd = 200 * time.Millisecond, 10 * time.Second
	requests, endRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer endRequests()
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return requests },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	stopping, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	stopped := make(chan error, 1)
	go func() { stopped <- server.Shutdown(stopping) }()
	drain()
	time.AfterFunc(answersLeave, endRequests)
	time.AfterFunc(handlersEnd, giveUp)
	if err := <-stopped; err != nil {
		return server.Close()
	}
	return nil
}
