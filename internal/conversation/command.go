package conversation

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"gittasks/internal/proc"
)

// Command is the Origin of a shell command, or of a host's hook.
type Command struct {
	under     []runningHost
	ancestors func() []int32

	// worktree is the first one that the command acts in. Following a claim to another does not move the agent.
	worktree string
	first    sync.Once
}

// runningHost is a host that a command runs under, with its process or thread where that is known.
type runningHost struct {
	host
	process  int32
	threadID string
}

// Shell reads the marks that hosts leave on their agents' commands. There are several when one agent has started another.
func Shell(getenv func(string) string, atTerminal bool) *Command {
	c := &Command{ancestors: sync.OnceValue(proc.Ancestors)}
	for _, h := range hosts {
		if getenv(h.mark) != "" && (!h.headless || !atTerminal) {
			c.under = append(c.under, identify(h, getenv))
		}
	}
	return c
}

// Hook is Shell for a command that a host, named as setup names it, runs on its
// agent's behalf. The session is the host's name for the conversation, or "".
func Hook(hostID, session string, getenv func(string) string) *Command {
	c := &Command{ancestors: sync.OnceValue(proc.Ancestors)}
	for _, h := range hosts {
		if h.id != hostID {
			continue
		}
		seen := identify(h, getenv)
		if h.thread != "" {
			seen.threadID = cmp.Or(session, seen.threadID)
		}
		// A hook can run before its own server has started, and must not then be matched to another conversation's server.
		if above := skipShells(c.ancestors()); h.direct && len(above) > 0 {
			seen.process = above[0]
		}
		c.under = append(c.under, seen)
	}
	return c
}

func identify(h host, getenv func(string) string) runningHost {
	seen := runningHost{host: h}
	if h.thread != "" {
		seen.threadID = getenv(h.thread)
	}
	if h.pid != "" {
		pid, _ := strconv.ParseInt(getenv(h.pid), 10, 32) // anything else is no ID
		seen.process = int32(pid)
	}
	return seen
}

// Marked reports whether the command runs under a host.
func (c *Command) Marked() bool { return len(c.under) > 0 }

// Resolve finds the command's own conversation. Unless it has been given a name,
// a command under a host takes the one that the host's server goes by.
func (c *Command) Resolve(at Place, name string) Party {
	if name == "" && !c.Marked() {
		return Party{}
	}
	c.first.Do(func() { c.worktree = at.Worktree })
	party := Party{Name: name, dir: folder(at), working: c.worktree, maybeOwn: map[string]bool{}}
	own, possible := c.candidates(liveRecords(party.dir), name)
	if len(own) == 1 {
		party.Name, party.ID = own[0].Name, own[0].ID
		if at.Worktree == c.worktree && at.Worktree != own[0].Worktree {
			party.Left = own[0].Worktree
		}
		return party
	}
	if len(own) > 0 {
		possible = own
	}
	for _, r := range possible {
		party.maybeOwn[r.ID] = true
	}
	if name == "" {
		party.Name = c.under[0].client
		if len(possible) > 0 && !slices.ContainsFunc(possible, func(r record) bool { return r.Name != possible[0].Name }) {
			party.Name = possible[0].Name
		}
	}
	return party
}

// candidates gives the conversations whose host is nearest above the command, and those that cannot be ruled out.
func (c *Command) candidates(records []record, name string) (own, possible []record) {
	nearest := 0
	for _, r := range records {
		i := slices.IndexFunc(c.under, func(s runningHost) bool { return s.started(r) })
		if name != "" && r.Name != name || name == "" && i < 0 {
			continue
		}
		var seen runningHost
		if i >= 0 {
			seen = c.under[i]
		}
		switch distance, match := c.distance(seen, r); {
		case match == unknown:
			possible = append(possible, r)
		case match == otherHost:
		case len(own) == 0 || distance < nearest:
			own, nearest = []record{r}, distance
		case distance == nearest:
			own = append(own, r)
		}
	}
	return own, possible
}

// hostMatch says whether a command and a server belong to the same running host.
type hostMatch int

const (
	unknown hostMatch = iota
	sameHost
	otherHost
)

// distance says whether the command runs under the host that started a server. When one agent has
// started another, it runs under both hosts, and the nearer one has the smaller distance.
func (c *Command) distance(seen runningHost, r record) (int, hostMatch) {
	if seen.threadID != "" && len(r.Threads) > 0 {
		if slices.Contains(r.Threads, seen.threadID) {
			return -1, sameHost
		}
		return 0, otherHost
	}
	if len(r.Ancestors) == 0 { // as in a container
		return 0, unknown
	}
	if seen.process == 0 {
		if up := slices.Index(c.ancestors(), r.Ancestors[0]); up >= 0 {
			return up, sameHost
		}
		return 0, unknown
	}
	down := slices.Index(r.Ancestors, seen.process)
	if down < 0 {
		return 0, otherHost
	}
	// A sandbox hides the command's ancestors, and then only the server's count.
	return max(0, slices.Index(c.ancestors(), seen.process)) + down, sameHost
}
