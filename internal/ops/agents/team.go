package agents

import (
	"context"
	"maps"
	"slices"

	"gittasks/internal/engine"
	"gittasks/internal/task"
)

// Team is List with everyone else who holds a task: people, and those whose work is
// known only from a fetched branch or awaits its merge. Whoever holds something comes first.
func Team(ctx context.Context, e engine.Engine) (engine.Reply[[]Agent], error) {
	listed, err := List(ctx, e)
	if err != nil {
		return listed, err
	}
	return engine.View(ctx, e, func(s *engine.Scope) ([]Agent, error) {
		team := listed.Data
		for i := range team {
			team[i].Claims = nil
		}
		for _, held := range everythingHeld(s) {
			i := slices.IndexFunc(team, func(a Agent) bool { return a.Name == held.Claim.Owner })
			if i < 0 {
				i, team = len(team), append(team, Agent{Identity: Identity{Name: held.Claim.Owner, KeyStatus: KeyNone}})
			}
			team[i].Claims = append(team[i].Claims, held)
			team[i].activeAt(held.Claim.Time)
		}
		team = slices.DeleteFunc(team, func(a Agent) bool { return a.KeyStatus != KeyActive && len(a.Claims) == 0 })
		slices.SortStableFunc(team, func(a, b Agent) int { return min(len(b.Claims), 1) - min(len(a.Claims), 1) })
		return team, nil
	})
}

// everythingHeld gives the claims that the tasks' own rows show, and those on tasks that the scope lacks, the latest first.
func everythingHeld(s *engine.Scope) []engine.Held {
	byID, graph := map[string]engine.Held{}, s.Store.Graph()
	for _, held := range s.HeldTasks() {
		byID[task.Fold(held.ID)] = held
	}
	for n := range graph.All() {
		if s.Claims.Shown(n.ID) != nil || graph.AwaitsMerge(n) {
			byID[task.Fold(n.ID)] = engine.Held{ID: n.ID, Title: n.Title, Claim: *s.Row(n).Claim}
		}
	}
	var all []engine.Held
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		all = append(all, byID[id])
	}
	slices.SortStableFunc(all, func(a, b engine.Held) int { return b.Claim.Time.Compare(a.Claim.Time) })
	return all
}
