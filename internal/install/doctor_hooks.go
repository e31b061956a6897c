package install

import (
	"bytes"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"

	"ratchet/adapters"
	"ratchet/internal/command"
	"ratchet/internal/files"
	"ratchet/internal/harness"
	"ratchet/internal/plain"
	"ratchet/kit"
)

// This file checks a harness whose hooks are commands in JSON files.

// hookSources returns the harness's files that have our hook. It reports those that are broken,
// or that turn hooks off.
func (d *doctor) hookSources(h *harness.Facts) (ours []source) {
	all := d.sources(h)
	managed, _ := managedSources(h)
	for _, s := range slices.Concat(managed, all) {
		var err error
		if !s.managed {
			_, err = parseStrict(h, s.data)
		}
		if err == nil {
			s.Hooks, err = adapters.Harness(h.ID).ReadHooks(s.data)
		}
		s.program = s.Programs[adapters.Before]
		if len(s.Programs) > 0 {
			ours = append(ours, s)
		}
		// A broken file matters if it has our hook, or may have our permission rules.
		matters := h.LoopEvents != nil || bytes.Contains(s.data, []byte(command.HookProgram))
		if err != nil && matters {
			d.add(Fail, s.file+" is skipped, hooks and all: "+err.Error(), "fix that file")
		}
	}
	immune := slices.ContainsFunc(ours, isManaged) && !h.Managed().Overridable
	for _, s := range all {
		if key := h.TurnedOff(h.Uncomment(s.data)); key != "" && ours != nil && !immune {
			d.add(Fail, s.file+" sets "+key, "take that out")
		}
	}
	return ours
}

func (d *doctor) checkHooks(h *harness.Facts) bool {
	own := d.hookSources(h)
	if own == nil {
		return d.checkClaudePlugin(h)
	}
	d.checkManaged(h, own)
	for _, s := range own {
		if missing := missing(h, h.Events, s); missing != nil {
			d.add(Fail, s.file+" has no "+missing[0]+" hook for all tools", d.reinstall(s))
		} else {
			d.try(h, s, adapters.Harness(h.ID).Command(s.program, adapters.Before))
		}
	}
	fix := d.reinstall(own[len(own)-1])
	if h.LoopEvents != nil {
		d.checkKit(h, own, fix)
	}
	if missing := missing(h, h.RouteEvents, own...); d.routes && missing != nil {
		d.add(Fail, "routing is on, and the "+missing[0]+
			" hook is missing, so no prompt gets a task", fix)
	}
	if missing := missing(h, h.EndEvents, own...); d.routes && missing != nil {
		d.add(Warn, "the "+missing[0]+" hook is missing, so a routed task outlasts its session",
			fix)
	}
	if missing := missing(h, h.StartEvents, own...); missing != nil {
		d.add(Warn, "the "+missing[0]+" hook is missing, so a session is not told its contract",
			fix)
	}
	loaded := own
	if h.AlsoLoads != "" && h.SharesHooks {
		loaded = append(newDoctor(d.root).hookSources(harness.Get(h.AlsoLoads)), own...)
	}
	for _, s := range loaded[1:] {
		if h.SharesHooks && s.program != loaded[0].program {
			d.add(Warn, loaded[0].file+" and "+s.file+" name different programs, "+
				"so the hook fires twice", "uninstall one, or install both the same way")
		}
	}
	userHook := slices.ContainsFunc(loaded, func(s source) bool { return s.ofUser })
	if h.Installer == harness.ApprovedHooks {
		userHook = d.checkApproval(h, own)
	}
	d.checkLoading(h, own, userHook)
	return true
}

// missing returns the harness's names of those events that none of the sources hooks.
func missing(h *harness.Facts, events []string, sources ...source) (names []string) {
	for _, event := range events {
		hooks := func(s source) bool { return s.Programs[adapters.Moment(event)] != "" }
		if !slices.ContainsFunc(sources, hooks) {
			names = append(names, h.NameOf(event))
		}
	}
	return names
}

// checkKit checks what only a run needs. The guard works without it, so nothing here fails.
func (d *doctor) checkKit(h *harness.Facts, own []source, fix string) {
	var lacks []string
	for _, event := range missing(h, h.LoopEvents, own...) {
		lacks = append(lacks, "the "+event+" hook")
	}
	content, _ := kit.ForHarness(h.ID) // it is embedded
	for _, name := range slices.Sorted(maps.Keys(content)) {
		if !files.Exists(inHome(h, name)) && !files.Exists(filepath.Join(d.root, h.HomeDir, name)) {
			lacks = append(lacks, name)
		}
	}
	unmet := rules(h)
	for _, s := range d.sources(rulesOwner(h)) {
		if doc, err := parse(h, s.data); err == nil {
			unmet = slices.DeleteFunc(unmet, func(r string) bool { return doc.findRule(r) >= 0 })
		}
	}
	if len(unmet) > 0 {
		lacks = append(lacks, plain.Count(len(unmet), "permission rule"))
	}
	if len(lacks) > 0 {
		d.add(Warn, "the loop's kit is missing "+plain.List(lacks, 4), fix)
	} else if _, err := exec.LookPath(command.Program); err != nil {
		d.add(Warn, "ratchet is not on PATH, where a run's agents look for it",
			"add its folder to PATH before you start "+h.Title)
	} else {
		d.add(OK, "the loop's kit is installed", "")
	}
}
