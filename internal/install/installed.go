package install

// Installed reports whether the harness of that name has the hook, for the user
// or in the project that dir is in.
func Installed(dir, harness string) bool {
	setup, err := Setup(harness)
	if err != nil {
		return false
	}
	d := new(doctor)
	if place, err := InProject(dir); err == nil {
		d.root = place.repo.Tree
	}
	sources, _ := d.read(setup)
	return len(sources) > 0
}
