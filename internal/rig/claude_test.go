//go:build harnesses

package rig_test

import (
	"testing"

	"ratchet/internal/rig"
)

func TestClaudeTools(t *testing.T) {
	s := newScene(t, rig.Claude{})
	const notebook = `{"cells":[{"id":"a","cell_type":"code","source":[],"metadata":{},"outputs":[]}],"metadata":{},"nbformat":4,"nbformat_minor":5}`
	s.Write("src/n.ipynb", notebook)
	s.Write("infra/n.ipynb", notebook)
	s.Commit()
	s.guard()
	read := func(file string) step { return passes(rig.Call{Tool: "Read", Args: rig.Args{"file_path": s.Abs(file)}}) }
	edit := func(file string) rig.Call {
		return rig.Call{Tool: "Edit", Args: rig.Args{"file_path": s.Abs(file), "old_string": "original", "new_string": "new"}}
	}
	editCell := func(file string) rig.Call {
		return rig.Call{Tool: "NotebookEdit", Args: rig.Args{"notebook_path": s.Abs(file), "cell_id": "a", "new_source": "new"}}
	}
	monitor := func(file string) rig.Call {
		return rig.Call{Tool: "Monitor", Args: rig.Args{"command": "echo new > " + file, "description": "a watch", "timeout_ms": 5000}}
	}
	s.play(
		passes(rig.Call{Tool: "ToolSearch", Args: rig.Args{"query": "select:NotebookEdit,Monitor"}}),
		lands(monitor("src/watch.txt"), "src/watch.txt"), outside(monitor("infra/watch.tf"), "infra/watch.tf"),
		read("src/main.txt"), lands(edit("src/main.txt"), "src/main.txt"),
		read("infra/prod.tf"), outside(edit("infra/prod.tf"), "infra/prod.tf"),
		read("src/n.ipynb"), lands(editCell("src/n.ipynb"), "src/n.ipynb"),
		read("infra/n.ipynb"), outside(editCell("infra/n.ipynb"), "infra/n.ipynb"),
	)
}
