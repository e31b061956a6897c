package seccomp

import "golang.org/x/sys/unix"

// An abi is a way to make system calls. A 64-bit kernel also serves its family's 32-bit one.
type abi struct {
	goarch string
	audit  uint32
}

var abis = [...]abi{
	{"amd64", unix.AUDIT_ARCH_X86_64}, {"386", unix.AUDIT_ARCH_I386},
	{"arm64", unix.AUDIT_ARCH_AARCH64}, {"arm", unix.AUDIT_ARCH_ARM},
}

// numbers has a call's number in each of the abis, or 0 where there is no such call.
type numbers [len(abis)]uint32

// A call is a system call that the filter stops.
type call struct {
	name string
	nr   numbers
	op   Op
	// args has a letter for each argument:
	//
	//	d, p  the folder's descriptor and the path; D and P are the same for the source
	//	o     a descriptor of the file itself
	//	f, m  the flags of open, and a mode
	//	h     a pointer to those, as openat2 takes them
	//	a, r  AT_ flags, and RENAME_ flags
	args string
	// flags are those that it always has: of open for a Write, and otherwise AT_ flags.
	flags uint64
}

const noFollow = unix.AT_SYMLINK_NOFOLLOW

var calls = []call{
	{"openat", numbers{257, 295, 56, 322}, Write, "dpfm", 0},
	{"open", numbers{2, 5, 0, 5}, Write, "pfm", 0},
	{"openat2", numbers{437, 437, 437, 437}, Write, "dph", 0},
	{"creat", numbers{85, 8, 0, 8}, Write, "pm", unix.O_WRONLY | unix.O_CREAT},
	{"truncate", numbers{76, 92, 45, 92}, Write, "p", unix.O_WRONLY},
	{"truncate64", numbers{0, 193, 0, 193}, Write, "p", unix.O_WRONLY},

	{"mkdir", numbers{83, 39, 0, 39}, MakeFolder, "pm", noFollow},
	{"mkdirat", numbers{258, 296, 34, 323}, MakeFolder, "dpm", noFollow},
	{"mknod", numbers{133, 14, 0, 14}, Make, "p", noFollow},
	{"mknodat", numbers{259, 297, 33, 324}, Make, "dp", noFollow},
	{"symlink", numbers{88, 83, 0, 83}, Make, "-p", noFollow},
	{"symlinkat", numbers{266, 304, 36, 331}, Make, "-dp", noFollow},
	{"link", numbers{86, 9, 0, 9}, Link, "Pp", noFollow},
	{"linkat", numbers{265, 303, 37, 330}, Link, "DPdpa", noFollow},

	{"unlink", numbers{87, 10, 0, 10}, Remove, "p", noFollow},
	{"unlinkat", numbers{263, 301, 35, 328}, Remove, "dpa", noFollow},
	{"rmdir", numbers{84, 40, 0, 40}, Remove, "p", noFollow | unix.AT_REMOVEDIR},
	{"rename", numbers{82, 38, 0, 38}, Rename, "Pp", noFollow},
	{"renameat", numbers{264, 302, 38, 329}, Rename, "DPdp", noFollow},
	{"renameat2", numbers{316, 353, 276, 382}, Rename, "DPdpr", noFollow},

	{"chmod", numbers{90, 15, 0, 15}, Alter, "pm", 0},
	{"fchmod", numbers{91, 94, 52, 94}, Alter, "om", 0},
	{"fchmodat", numbers{268, 306, 53, 333}, Alter, "dpm", 0},
	{"fchmodat2", numbers{452, 452, 452, 452}, Alter, "dpma", 0},
	{"setxattr", numbers{188, 226, 5, 226}, Alter, "p", 0}, // an access list changes the mode
	{"lsetxattr", numbers{189, 227, 6, 227}, Alter, "p", noFollow},
	{"chown", numbers{92, 182, 0, 182}, Alter, "p", 0},
	{"chown32", numbers{0, 212, 0, 212}, Alter, "p", 0},
	{"lchown", numbers{94, 16, 0, 16}, Alter, "p", noFollow},
	{"lchown32", numbers{0, 198, 0, 198}, Alter, "p", noFollow},
	{"fchownat", numbers{260, 298, 54, 325}, Alter, "dp--a", 0},

	{"chdir", numbers{80, 12, 49, 12}, Chdir, "", 0},
	{"connect", numbers{42, 362, 203, 283}, Connect, "", 0},
}

// missing are the calls that reach files with no path for a filter to see. They fail as on a kernel
// that lacks them, and programs then use the usual ones.
var missing = []call{
	{name: "io_uring_setup", nr: numbers{425, 425, 425, 425}},
	{name: "io_uring_enter", nr: numbers{426, 426, 426, 426}},
	{name: "open_by_handle_at", nr: numbers{304, 342, 265, 371}},
}

var prctl = call{name: "prctl", nr: numbers{157, 172, 167, 172}}

func findCall(audit, nr uint32) *call {
	for a := range abis {
		for i := 0; abis[a].audit == audit && i < len(calls); i++ {
			if calls[i].nr[a] == nr {
				return &calls[i]
			}
		}
	}
	return nil
}
