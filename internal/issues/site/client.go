package site

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"gittasks/internal/fault"
)

const (
	largestAnswer = 64 << 20
	// longestPause is how long a rate limit is waited out. A longer one ends the run.
	longestPause = 3 * time.Minute
	mostRetries  = 3
)

// client sends requests one at a time, and only ever to addresses below api. It follows no redirect.
type client struct {
	api, authorization string
	http               *http.Client
	pause              func(context.Context, time.Duration) error
	progress           func(stage string, done, total int)
	// writeGap is the time that the site wants between two writes.
	writeGap  time.Duration
	lastWrite time.Time
}

func newClient(o Options) client {
	c := client{pause: o.Pause, progress: o.Progress, http: &http.Client{
		Timeout:       time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if c.pause == nil {
		c.pause = sleep
	}
	return c
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

// refusal is an answer other than success.
type refusal struct {
	status   int
	location string

	Message string `json:"message"`
	// Errors are objects with a message, or plain strings.
	Errors []json.RawMessage `json:"errors"`
}

func (r *refusal) Error() string {
	words := fmt.Sprint(r.status, " ", cmp.Or(r.Message, http.StatusText(r.status)))
	for _, raw := range r.Errors {
		var detail struct{ Message, Field, Code string }
		if json.Unmarshal(raw, &detail) == nil {
			words += ": " + cmp.Or(detail.Message, detail.Field+" is "+detail.Code)
		}
	}
	return words
}

func refusalIn(err error) *refusal {
	found, _ := errors.AsType[*refusal](err)
	return found
}

func hasStatus(err error, statuses ...int) bool {
	found := refusalIn(err)
	return found != nil && slices.Contains(statuses, found.status)
}

// RefusedOne reports whether the site turned down one request, and may well take others.
func RefusedOne(err error) bool {
	found := refusalIn(err)
	return found != nil && found.status < http.StatusInternalServerError && found.status != http.StatusUnauthorized
}

func (c *client) get(ctx context.Context, path string, answer any) error {
	_, err := c.call(ctx, http.MethodGet, path, nil, answer)
	return err
}

// WaitToWrite waits for as long as the next write would have to, so that a read can come just before that.
func (c *client) WaitToWrite(ctx context.Context) error {
	wait := c.writeGap - time.Since(c.lastWrite)
	if c.lastWrite = (time.Time{}); wait > 0 {
		return c.pause(ctx, wait)
	}
	return nil
}

func (c *client) write(ctx context.Context, method, path string, body, answer any) error {
	if err := c.WaitToWrite(ctx); err != nil {
		return err
	}
	_, err := c.call(ctx, method, path, body, answer)
	c.lastWrite = time.Now()
	return err
}

// call gives the header of any answer that came. A write is repeated only after a
// rate limit, because after any other failure the site may have carried it out.
func (c *client) call(ctx context.Context, method, path string, body, answer any) (http.Header, error) {
	for try := 0; ; try++ {
		header, err := c.send(ctx, method, path, body, answer)
		refused := refusalIn(err)
		if refused == nil {
			return header, err
		}
		wait, limited := rateLimit(refused, header, try)
		switch {
		case limited && (wait > longestPause || try == mostRetries):
			return header, fault.New(fault.Limit, "%s takes no more requests for now", c.api).
				Remedy("Run the same command in %s. It goes on where it stopped.", wait.Round(time.Second))
		case limited:
			c.progress("waiting "+wait.Round(time.Second).String()+" for the rate limit", try+1, mostRetries)
		case refused.status >= http.StatusInternalServerError && method == http.MethodGet && try < mostRetries:
			wait = time.Second << try
		case refused.status == http.StatusUnauthorized:
			return header, fault.New(fault.Unauthorized, "%s does not accept the token: %w", c.api, err).Remedy("It may have expired. Make a new one.")
		default:
			path, _, _ = strings.Cut(path, "?")
			return header, fault.New(fault.Provider, "the site answered %s %s with %w", method, path, err)
		}
		if err := c.pause(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// rateLimit reads a refusal as GitHub's reference says to. A proxy in front of Gitea uses the first form.
func rateLimit(r *refusal, header http.Header, try int) (wait time.Duration, limited bool) {
	if r.status != http.StatusForbidden && r.status != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		now, err := http.ParseTime(header.Get("Date")) // The site's clock may differ from ours.
		if err != nil {
			now = time.Now()
		}
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second, true
	}
	return time.Minute << try, r.status == http.StatusTooManyRequests || strings.Contains(r.Message, "rate limit")
}

func (c *client) send(ctx context.Context, method, path string, body, answer any) (http.Header, error) {
	var sent bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&sent).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.api+path, &sent)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.github+json, application/json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "git-tasks")
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), unreachable(err))
	}
	defer func() { _ = response.Body.Close() }()
	slog.DebugContext(ctx, "site", "method", method, "path", path, "status", response.StatusCode)
	received, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	if err != nil {
		return nil, cmp.Or(ctx.Err(), unreachable(err))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		refused := &refusal{status: response.StatusCode}
		_ = json.Unmarshal(received, refused) // A proxy's page says no more than its status.
		if location, err := response.Location(); err == nil {
			refused.location = location.String()
		}
		return response.Header, refused
	}
	if answer != nil {
		if err := json.Unmarshal(received, answer); err != nil {
			return response.Header, fault.New(fault.Provider, "the site's answer to %s %s cannot be read: %w", method, path, err)
		}
	}
	return response.Header, nil
}

func unreachable(err error) error {
	return fault.New(fault.Provider, "the site cannot be reached: %w", err).Remedy("Nothing is lost. Run the same command again.")
}

// list reads every page. The stage, if there is one, names it in the progress.
func list[T any](ctx context.Context, c *client, stage, path string, query url.Values) (all []T, err error) {
	if query == nil {
		query = url.Values{}
	}
	query.Set("per_page", "100") // GitHub's name
	query.Set("limit", "100")    // Gitea's, which gives 50 unless it is set up otherwise
	for page := 1; query != nil; page++ {
		var items []T
		header, err := c.call(ctx, http.MethodGet, path+"?"+query.Encode(), nil, &items)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); len(items) == 0 {
			break
		}
		if query = linkedQuery(header, "next"); stage != "" && query != nil {
			last, _ := strconv.Atoi(linkedQuery(header, "last").Get("page"))
			c.progress(stage, page, max(last, page+1))
		}
	}
	return all, nil
}

// linkedQuery gives the query of one of a page's links, or nil. The rest of the
// link is not used, so that no answer can send the token to another address.
func linkedQuery(header http.Header, relation string) url.Values {
	for link := range strings.SplitSeq(strings.Join(header.Values("Link"), ","), "<") {
		target, parameters, _ := strings.Cut(link, ">")
		if parsed, err := url.Parse(target); err == nil && strings.Contains(parameters, `rel="`+relation+`"`) {
			return parsed.Query()
		}
	}
	return nil
}
