package gitstore

import (
	"context"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gittasks/gitstore/internal/fspath"
)

// ReflogEntry is one move of a ref, to Commit.
type ReflogEntry struct {
	Time            int64
	Commit, Message string
}

// CheckoutMark is a token that changes whenever this checkout's reflog gains a
// change of branch, even one that has since been changed back.
func (r *Repo) CheckoutMark(ctx context.Context) (string, error) {
	entries, err := r.Reflog(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	// Only moves in the same second as the last are counted, so that the
	// expiry of old entries leaves the token alone.
	var last ReflogEntry
	moves := 0
	for _, entry := range entries {
		move, ok := strings.CutPrefix(entry.Message, "checkout: moving from ")
		if from, to, _ := strings.Cut(move, " to "); !ok || from == to || to == "HEAD" {
			continue
		}
		if entry.Time != last.Time {
			moves = 0
		}
		last = entry
		moves++
	}
	digest := fnv.New32a()
	_, _ = digest.Write([]byte(last.Message))
	return fmt.Sprintf("%d-%d-%08x", last.Time, moves, digest.Sum32()), nil
}

// RenamedTo finds the branch that was once called oldBranch. Renaming carries
// a branch's reflog along, so it follows any number of renames.
func (r *Repo) RenamedTo(ctx context.Context, oldBranch string) (string, bool, error) {
	branches, err := r.Refs(ctx, branchPrefix)
	if err != nil {
		return "", false, err
	}
	var (
		found  string
		latest int64
	)
	for _, branch := range branches {
		entries, err := r.Reflog(ctx, branch.Name)
		if err != nil {
			return "", false, err
		}
		// A copy inherits the reflog too, but is another branch.
		for _, entry := range slices.Backward(entries) {
			if strings.HasPrefix(entry.Message, "Branch: copied ") {
				break
			}
			if strings.HasPrefix(entry.Message, "Branch: renamed "+branchPrefix+oldBranch+" to ") && entry.Time >= latest {
				found, latest = strings.TrimPrefix(branch.Name, branchPrefix), entry.Time
			}
		}
	}
	return found, found != "", nil
}

// Reflog reads the log of HEAD or of a full ref name, oldest entry first.
func (r *Repo) Reflog(ctx context.Context, ref string) ([]ReflogEntry, error) {
	if !r.refsInFiles() {
		return r.reflogFromGit(ctx, ref)
	}
	path := r.commonPath("logs/" + ref)
	if ref == "HEAD" {
		path = filepath.Join(r.gitDir, "logs", ref)
	}
	data, err := os.ReadFile(path)
	var entries []ReflogEntry
	for line := range strings.Lines(string(data)) {
		header, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		_, commit, _ := strings.Cut(header, " ")
		entries = append(entries, ReflogEntry{signatureTime(header), commit[:max(0, strings.IndexByte(commit, ' '))], message})
	}
	return entries, fspath.IgnoreAbsent(err)
}

func (r *Repo) reflogFromGit(ctx context.Context, ref string) ([]ReflogEntry, error) {
	if hash, err := r.RefValue(ctx, ref); err != nil || hash == "" {
		return nil, err
	}
	lines, err := r.Git("log", "--walk-reflogs", "--date=unix", "--format=%H %gd%x09%gs", ref, "--").Lines(ctx)
	var entries []ReflogEntry
	for _, line := range slices.Backward(lines) {
		selector, message, _ := strings.Cut(line, "}\t")
		_, seconds, _ := strings.Cut(selector, "@{")
		time, _ := strconv.ParseInt(seconds, 10, 64)
		entries = append(entries, ReflogEntry{time, line[:len(r.ZeroHash())], message})
	}
	return entries, err
}

// signatureTime reads the seconds from "Name <email> 1700000000 +0100", or gives 0.
func signatureTime(signature string) int64 {
	seconds, _, _ := strings.Cut(strings.TrimSpace(signature[strings.LastIndexByte(signature, '>')+1:]), " ")
	time, _ := strconv.ParseInt(seconds, 10, 64)
	return time
}

// MergedSince reports whether a branch's reflog shows it taking in commits from
// elsewhere, by a merge, pull or rebase, at or after a time.
func (r *Repo) MergedSince(ctx context.Context, branch string, since time.Time) (bool, error) {
	entries, err := r.Reflog(ctx, branchPrefix+branch)
	return slices.ContainsFunc(entries, func(entry ReflogEntry) bool {
		command, _, _ := strings.Cut(entry.Message, " ")
		return entry.Time >= since.Unix() && (slices.Contains([]string{"merge", "pull", "rebase"}, strings.TrimSuffix(command, ":")) ||
			strings.HasPrefix(entry.Message, "commit (merge)"))
	}), err
}
