package gilctl

import "errors"

// Release is one deployed version of a service.
type Release struct {
	Version string
	Healthy bool
}

// PreviousHealthy finds the release that a rollback returns to. The newest comes first.
func PreviousHealthy(releases []Release) (Release, error) {
	for number, release := range releases {
		if number > 0 && release.Healthy {
			return release, nil
		}
	}
	return Release{}, errors.New("no earlier release was healthy")
}
