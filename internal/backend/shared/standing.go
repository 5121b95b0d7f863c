package shared

import (
	"context"

	"gittasks/internal/backend/shared/replica"
)

// Standing says how the local backlog stands with the remote's. It uses no network.
func (b *Backend) Standing(ctx context.Context) (replica.Standing, error) {
	r, err := b.replica(ctx)
	if err != nil {
		return replica.Standing{}, err
	}
	return r.Standing(ctx)
}
