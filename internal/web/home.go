package web

import (
	"slices"
	"strings"

	"gittasks/internal/engine"
	issueLink "gittasks/internal/issues/link"
	"gittasks/internal/ops/agents"
	"gittasks/internal/ops/history"
	"gittasks/internal/ops/lists"
	"gittasks/internal/ops/project"
	"gittasks/internal/ops/tasks"
	"gittasks/internal/rescue"
	"gittasks/internal/task"
)

type homeView struct {
	Inbox    inboxView
	Lost     paged[[]rescue.Loss] // by task
	Sync     project.SyncState
	Issues   paged[issueLink.Linked]
	Tags     paged[lists.Tag]
	Kinds    []tagKind
	Agents   paged[agentView]
	Activity []logEntry
}

// tagKind is a chip that filters tags.
type tagKind struct {
	Name  string
	Count int
}

type agentView struct {
	agents.Agent
	Holds paged[hold]
}

type hold struct {
	engine.Held
	Link string
}

func homePage(v *visit) (view homeView, err error) {
	v.Title = "Home"
	if view.Inbox, err = v.inbox(); err != nil {
		return view, err
	}
	for _, fill := range []func(*visit) error{view.listLosses, view.readSync, view.listTags, view.listTeam, view.listIssues, view.listActivity} {
		if err := fill(v); err != nil {
			return view, err
		}
	}
	return view, nil
}

func (view *homeView) listActivity(v *visit) error {
	const entriesShown = 12
	log, err := history.Log(v.ctx, v.engine, history.LogRequest{AllTags: true, AllBranches: true, Limit: entriesShown, MaxChanges: 1})
	view.Activity = v.logEntries(log.Data, 0)
	return err
}

func (view *homeView) readSync(v *visit) error {
	reply, err := project.GetSyncState(v.ctx, v.engine)
	view.Sync = reply.Data
	return err
}

// listLosses makes the whole search only when asked, since that reads the history.
// A task's losses stay together, because they are restored or discarded together.
func (view *homeView) listLosses(v *visit) (err error) {
	const lossesPerPage = 5
	var reply engine.Reply[[]rescue.Loss]
	if v.Has("lost", "all") && !v.Closed {
		reply, err = history.Rescue(v.ctx, v.engine, history.RescueRequest{})
	} else {
		reply, err = history.Lost(v.ctx, v.engine)
	}
	if err != nil { // The rest of the page is still of use.
		v.Warnings = append(v.Warnings, "the search for lost work failed: "+err.Error())
	}
	var byTask [][]rescue.Loss
	places := map[string]int{}
	for _, loss := range reply.Data {
		place, known := places[loss.ID]
		if !known {
			place, places[loss.ID], byTask = len(byTask), len(byTask), append(byTask, nil)
		}
		byTask[place] = append(byTask[place], loss)
	}
	view.Lost = pageOf(v.page, "_lost", byTask, lossesPerPage)
	return nil
}

func (view *homeView) listIssues(v *visit) error {
	const list, issuesPerPage = "_issues", 6
	limit := v.Shown(list, issuesPerPage)
	reply, err := issueLink.List(v.ctx, v.engine, issueLink.ListRequest{Limit: limit})
	if err != nil {
		return err
	}
	left := max(*reply.Total-limit, 0)
	view.Issues = paged[issueLink.Linked]{reply.Data, more{List: list, Next: min(left, issuesPerPage), Left: left}}
	return nil
}

// listTags reads remote branches only when asked, since a repository can have thousands.
func (view *homeView) listTags(v *visit) error {
	const tagsPerPage = 25
	reply, err := lists.List(v.ctx, v.engine, lists.ListRequest{Archived: true, Remote: v.Has("kind", "remote")})
	if err != nil {
		return err
	}
	v.addWarnings(reply.Notes)
	kinds, words := v.Query["kind"], strings.ToLower(strings.TrimSpace(v.Query.Get("q")))
	counts := map[string]int{}
	var tags []lists.Tag
	for _, tag := range reply.Data {
		kind := string(tag.Status)
		if tag.ReadOnly {
			kind = "remote"
		}
		if tasks.IsList(tag.Name) && tag.Counts.Total == 0 && !tag.Current {
			continue
		}
		counts[kind]++
		wanted := slices.Contains(kinds, kind) || len(kinds) == 0 && (tag.Status != task.ListArchived || tag.Current || words != "")
		if !wanted || !strings.Contains(strings.ToLower(tag.Name+"\n"+tag.Description), words) {
			continue
		}
		if tag.Current {
			tags = slices.Insert(tags, 0, tag)
		} else {
			tags = append(tags, tag)
		}
	}
	for _, kind := range []string{string(task.ListActive), string(task.ListCompleted), string(task.ListArchived), "remote"} {
		if counts[kind] > 0 || kind == "remote" || slices.Contains(kinds, kind) {
			view.Kinds = append(view.Kinds, tagKind{kind, counts[kind]})
		}
	}
	view.Tags = pageOf(v.page, "_tags", tags, tagsPerPage)
	return nil
}

func (view *homeView) listTeam(v *visit) error {
	const agentsPerPage, claimsPerPage = 12, 5
	reply, err := agents.Team(v.ctx, v.engine)
	shown := pageOf(v.page, "_agents", reply.Data, agentsPerPage)
	view.Agents.More = shown.More
	for _, agent := range shown.Items {
		claims := pageOf(v.page, "_claims "+agent.Name, agent.Claims, claimsPerPage)
		row := agentView{Agent: agent, Holds: paged[hold]{More: claims.More}}
		for _, held := range claims.Items {
			row.Holds.Items = append(row.Holds.Items, v.hold(held, view.Sync.Shared))
		}
		view.Agents.Items = append(view.Agents.Items, row)
	}
	return err
}

// hold leads to a claimed task where the work on it is, and takes its title from there if need be.
func (v *visit) hold(held engine.Held, shared bool) hold {
	tag := v.Tag
	// Another clone's branch may never have been pushed, and that of finished work may have been deleted.
	if branch := held.Claim.Branch; !shared && branch != "" && (held.Title == "" || !held.Claim.Remote && !held.Claim.AwaitingMerge) {
		tag = branch
	}
	if held.Title == "" {
		titles, _ := history.Titles(v.ctx, v.engine, history.TitlesRequest{IDs: []string{held.ID}, Branch: held.Claim.Branch}) // Its ID still names it.
		if held.Title = titles.Data[held.ID]; held.Title == "" {
			return hold{Held: held}
		}
	}
	return hold{held, taskIn(tag, held.ID)}
}
