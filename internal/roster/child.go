package roster

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ratchet/guard"
	"ratchet/guard/shell"
	"ratchet/internal/files"
	"ratchet/internal/plain"
)

// This file has the rules for a ticket's holder.

func (p Post) child(a Act) string {
	mine := "packet,record" + forAll
	if p.Role != Judge {
		mine += ",note,demo,capture,floors"
	}
	for _, c := range a.commands() {
		if !listed(mine, c.name) || slices.Contains(c.flags, "gap") || listed("packet,record", c.name) && c.ticket != p.Ticket.ID {
			return fmt.Sprintf("you hold ticket %[1]s, and that command is not for you. Run `ratchet packet %[1]s`, and do what it says.", p.Ticket.ID)
		}
	}
	// The subagents of a child that `spawn` started are held to its ticket, as it is.
	if (a.Child != nil || a.Steers) && (p.Caller.Ticket == "" || p.Role == Judge) {
		return "a child starts and messages no other agent. Do the work of your packet yourself."
	}
	if p.Role == Judge {
		return p.judge(a)
	}
	for _, git := range a.Git {
		if reason := p.git(git); reason != "" {
			return reason
		}
	}
	// A subagent's shell starts in the user's tree each time, and a cd is easily forgotten.
	for _, call := range a.Unread {
		asksVersion := len(call.Args) == 1 && listed("--version,-version,version,-v,-V,--help,-h", call.Args[0])
		if p.inUsersTree(call.Dir) && !asksVersion && !bytes.Contains(a.Payload, []byte(p.Ticket.ID)) {
			return plain.Clip(call.Name, 40) + " would run in the user's own work tree. Begin the line with `cd " + plain.Word(p.Folder()) + "`, or a folder in that."
		}
	}
	return otherWork(a)
}

func (p Post) inUsersTree(dir string) bool {
	return files.Within(string(p.Dir), dir) && !files.Within(p.Folder(), dir)
}

// git keeps a child off the user's work tree, and off the refs, stash and config
// that a builder's worktree shares with it.
func (p Post) git(call shell.GitCall) string {
	has := func(flags string) bool {
		return slices.ContainsFunc(call.Args, func(arg string) bool { return listed(flags, arg) })
	}
	operands := len(slices.DeleteFunc(slices.Clone(call.Args), func(arg string) bool { return strings.HasPrefix(arg, "-") }))
	tree := filepath.Join(p.Folder(), "tree")
	const shared = " would change what your worktree shares with the user's repository. "
	switch {
	case listed("init,clone,version,help", call.Command) || has("--no-index"):
	case p.inUsersTree(call.Tree) && p.Role != Builder:
		return "that would run git in the user's repository, whose history is not for you. Work from the files in your folder."
	case p.inUsersTree(call.Tree):
		return "that would run git in the user's own work tree. Run it in yours: `git -C " + plain.Word(tree) + "`."
	case call.Tree != tree:
	case call.Command == "config" && (operands > 1 && !has("get,--get,--get-regexp") || has("--unset,--unset-all")):
		return "git config" + shared + "Give a setting for one command, as in `git -c user.name=builder -c user.email=builder@localhost commit`."
	case call.Command == "stash":
		return "git stash" + shared + "Commit instead; `git show HEAD:FILE` prints a file as it was."
	case listed("update-ref,symbolic-ref,push,fetch,pull,gc,prune,notes,replace,filter-branch,pack-refs,maintenance", call.Command),
		listed("branch,tag,remote", call.Command) && operands > 0 && !has("--list,-l,--contains,get-url"),
		call.Command == "reflog" && has("expire,delete"),
		call.Command == "checkout" && has("-B"),
		call.Command == "switch" && !has("-c,--create,-d,--detach"):
		return "git " + call.Command + shared + "Commit where you are, on the detached HEAD."
	}
	return ""
}

// otherWork stops the git commands that would show other builders' attempts.
func otherWork(a Act) string {
	for _, git := range a.Git {
		wide := func(arg string) bool {
			return strings.HasPrefix(arg, "refs/ratchet") || strings.HasPrefix(arg, "worktrees/") && strings.Contains(arg, "/HEAD") ||
				listed("log,show,rev-list,shortlog,reflog", git.Command) && (arg == "--all" || strings.HasPrefix(arg, "--glob"))
		}
		if listed("for-each-ref,show-ref,worktree", git.Command) || slices.ContainsFunc(git.Args, wide) {
			return "git " + git.Command + " would show the builders' attempts, which are hidden from you. Keep to the history of HEAD."
		}
	}
	return ""
}

// lookers are the programs that a judge may read its folder with.
const lookers = "ratchet,ls,find,tree,cat,head,tail,nl,wc,file,stat,diff,cmp,grep,rg,sed,awk,sort,uniq,cut,tr,jq,od,xxd,xargs," +
	"basename,dirname,sha256sum,md5sum,echo,printf,pwd,test,[,true,false,seq,paste,hexdump,comm,column,strings,fold,base64,du,realpath"

func (p Post) judge(a Act) string {
	const only = " Read the files in your folder, and run only `ratchet packet` and `ratchet record`."
	i := slices.IndexFunc(a.Programs, func(name string) bool { return !listed(lookers, name) })
	switch {
	case i >= 0:
		return "a judge may not run " + plain.Clip(a.Programs[i], 40) + "." + only
	case len(a.Opaque) > 0 || a.Call.Action == guard.Indirect:
		return "a judge may not use that." + only
	}
	for _, e := range a.Effects {
		// Claude Code sets a long output aside there, for its file tool to read.
		setAside := a.Call.Action == guard.ReadFile && filepath.Base(filepath.Dir(e.Path)) == "tool-results"
		if !files.Within(p.Folder(), e.Path) && !setAside {
			return fmt.Sprintf("%s is hidden from a judge. Use only your own folder, %s, by absolute paths.", plain.Clip(e.Path, 70), plain.Clip(p.Folder(), 110))
		}
	}
	return ""
}
