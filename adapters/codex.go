package adapters

import "ratchet/guard"

var codexTools = []tool{
	{"Bash", guard.Shell, "command"},
	{"apply_patch", guard.Patch, "command"},
	{"view_image", guard.ReadFile, "path"},
	{"spawn_agent collaborationspawn_agent collaborationwait_agent multi_agent_v1wait_agent update_plan", guard.Inert, ""},
}
