package shell

// programs says what each program does with its arguments. One that has no row
// is opaque: it is allowed to run, and the sweep looks at what it changed. So a
// row is worth adding when it lets a write be denied before it happens, or avoids
// a sweep after a harmless program. The columns are described in program.go.
//
// After adding a row, add a command that uses it to testdata/shell/more.jsonl.
//
// An opaque program that needs only the risk column has its row in a risks_*.go file.
var programs = []program{
	// Programs that touch no file.
	{names: "true :", then: (*call).succeed},
	{names: "false", then: (*call).fail},
	{names: "test [", then: (*call).bracket},
	{names: "echo", then: (*call).echo},
	{names: "pwd", then: (*call).pwd},
	{names: "seq", values: "-f -s", then: (*call).seq},
	{names: "basename", values: "-s", then: (*call).basename},
	{names: "dirname", then: (*call).dirname},
	{names: "realpath readlink", then: (*call).realpath},
	{names: "date", values: "-d --date", inputs: "-f -r", then: (*call).date},
	{names: "whoami id hostname uname nproc uuidgen", then: (*call).printName},
	{names: "tr", then: (*call).tr},
	{names: "sleep wait yes printf printenv expr bc factor cal tty stty tput clear locale " +
		"getconf groups logname arch uptime free df ps pgrep kill pkill killall lsof netstat ss " +
		"which whereis type help history jobs dirs disown umask ulimit times unalias sync numfmt " +
		"ping dig nslookup host"},

	// Programs that read.
	{names: "cat", then: (*call).cat},
	{names: "head tail", values: "-n --lines -c --bytes -s", then: (*call).headTail},
	{names: "ls", values: "-I --ignore --hide -w -T", then: (*call).ls},
	{names: "wc", operands: reads, then: (*call).wc},
	{names: "cut", values: "-d --delimiter -f --fields -c -b", operands: reads, then: (*call).cut},
	{names: "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum", values: "-a",
		operands: reads, then: (*call).checksum},
	{names: "tac", values: "-s", operands: reads, then: (*call).reorder},
	{names: "grep egrep fgrep", values: grepValues, inputs: "-f --file", skip: 1,
		noSkip: "-e --regexp -f --file", operands: reads,
		recursive: "-r -R --recursive --dereference-recursive", then: (*call).grep},
	{names: "rg ag ack", inputs: "-f --file", skip: 1, noSkip: "-e --regexp -f --file --files",
		values: grepValues + " -g --glob --iglob -t --type -T --type-not -r --replace -j -M " +
			"--max-depth --sort",
		operands: reads, recursive: "always", runs: "--pre", then: (*call).grep},
	{names: "diff", values: "-x --exclude -I -U -C -W -F -L --label", operands: reads,
		recursive: "always", then: (*call).diff},
	{names: "jq", values: "--indent --arg --argjson", inputs: "-f --from-file", skip: 1,
		noSkip: "-f --from-file", operands: reads},
	{names: "fd fdfind", values: "-e -t -d -E", skip: 1, operands: reads,
		runs: "-x --exec -X --exec-batch"},
	{names: "tree", values: "-L -I -P", outputs: "-o", operands: reads},
	{names: "less more bat nl rev od hexdump strings file stat du cmp comm join paste column " +
		"fold fmt expand unexpand pr tsort base32 basenc cksum sum md5 zcat zgrep bzcat xzcat " +
		"zipinfo nm objdump readelf envsubst shellcheck", operands: reads},

	// Programs that write where an option or an operand says.
	{names: "sort", values: "-k --key -t --field-separator -S -T", outputs: "-o --o[utput]",
		operands: reads, runs: "--compress-program", then: (*call).reorder},
	{names: "shuf", values: "-n -i", outputs: "-o --output", operands: reads},
	{names: "uniq", values: "-f -s -w", operands: converts, then: (*call).uniq},
	{names: "xxd", style: wholeWord, values: "-c -cols -g -l -len -s -seek -o -n",
		operands: converts},
	{names: "base64", values: "-w", outputs: "-o --output", operands: reads},
	{names: "iconv", values: "-f --from-code -t --to-code", outputs: "-o --output",
		operands: reads},
	{names: "tee sponge", then: (*call).tee},
	{names: "dd", then: (*call).dd},
	{names: "split", values: "-l --lines -b --bytes -n --number -C -a -t --additional-suffix",
		runs: "--filter", then: (*call).split},
	{names: "csplit", values: "-f --prefix -b --suffix-format -n --digits", then: (*call).split},
	{names: "curl", values: curlValues, inputs: "-T --upload-file", runs: "-K --config",
		outputs: "-D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --etag-save " +
			"--libcurl", risk: &curlRisk, then: (*call).curl},
	{names: "wget",
		values: "-O --output-document -P --directory-prefix -t -T -U -e -l -A -R --header",
		inputs: "-i", outputs: "-o --output-file -a --append-output --save-cookies",
		then: (*call).wget},
	{names: "openssl", style: wholeWord, inputs: "-in", outputs: "-out -keyout", opaque: true},
	{names: "cc c++ gcc g++ clang clang++ rustc", style: wholeWord, outputs: "-o", opaque: true},
	{names: "pandoc", outputs: "-o --output", opaque: true},
	{names: "go", style: wholeWord, values: "-o -coverprofile -cpuprofile -memprofile", chdir: "-C",
		opaque: true, then: (*call).goTool},

	// Programs that make, copy and remove files.
	{names: "touch", values: "-d --date -t -r --reference", operands: writes},
	{names: "truncate", values: "-s --size -r --reference", operands: writes},
	{names: "fallocate", values: "-l --length -o --offset", operands: writes},
	{names: "mkfifo", values: "-m", operands: writes},
	{names: "shred", values: "-n -s", operands: writes},
	{names: "rm unlink", operands: removes, recursive: "-r -R --r[ecursive]"},
	{names: "trash trash-put rimraf", operands: removes, recursive: "always"},
	{names: "rmdir", then: (*call).rmdir},
	{names: "mkdir", values: "-m --mode", then: (*call).mkdirs},
	{names: "mktemp", values: "-p --suffix", then: (*call).mktemp},
	{names: "chmod", values: "--reference", then: (*call).chmod},
	{names: "chown chgrp", values: "--reference", skip: 1, noSkip: "--reference", operands: alters,
		recursive: "-R --recursive"},
	{names: "setfacl", values: "-m -x", operands: alters, recursive: "-R"},
	{names: "cp", values: copyValues, then: (*call).cp},
	{names: "mv", values: copyValues, then: (*call).mv},
	{names: "ln link", values: copyValues, then: (*call).ln},
	{names: "install", values: copyValues + " -m --mode -o --owner -g --group",
		then: (*call).install},
	{names: "rsync", values: rsyncValues, outputs: "--log-file --write-batch --only-write-batch",
		folders: "--backup-dir", risk: &rsyncRisk, then: (*call).rsync},
	{names: "scp", values: "-P -i -o -F -J -l -c", then: (*call).rsync},
	{names: "rename", opaque: true, skip: 1, then: (*call).rename},

	// Editors and formatters.
	{names: "sed gsed", values: "-e --expression -l", attached: "-i", inputs: "-f --file",
		runs: "-f --file", then: (*call).sed},
	{names: "awk gawk mawk nawk", style: first, values: "-F -v --assign -i --include -e --source",
		inputs: "-f --file", runs: "-f --file", then: (*call).awk},
	{names: "perl ruby", style: first, values: "-e -E", attached: "-i -M -m -I -F -C -x -r",
		opaque: true, risk: &interpreterRisk, then: (*call).perl},
	{names: "ed", values: "-p", operands: writes, opaque: true},
	{names: "ex vi vim nvim", values: "-c --cmd -u -S -i", opaque: true, then: (*call).vim},
	{names: "dos2unix unix2dos", operands: replaces, unless: "-i --info -n --newfile",
		runs: "-n --newfile"},
	{names: "sd", skip: 2, operands: replaces, unless: "-p --preview"},
	{names: "yq", skip: 1, opaque: true, operands: formats, when: "-i --inplace --in-place"},
	{names: "gofmt gofumpt goimports shfmt", style: wholeWord, values: "-r -local -i -ln",
		operands: formats, when: "-w --write"},
	{names: "prettier", values: "--config --ignore-path --plugin --parser", operands: formats,
		when: "-w --write", opaque: true},
	{names: "eslint", values: "-c --config --ext -f --format --ignore-path",
		outputs: "-o --output-file", operands: formats, when: "--fix", opaque: true},
	{names: "black isort rustfmt", values: "-l -t --config --config-path --exclude --settings-path",
		operands: formats, unless: "--check --check-only --diff", opaque: true},
	{names: "clang-format", style: wholeWord, operands: formats, when: "-i"},

	// Archives and patches.
	{names: "tar gtar bsdtar", then: (*call).tar},
	{names: "zip", values: "-b -n -t -P -Z", outputs: "-O --out --output-file", then: (*call).zip},
	{names: "ar", opaque: true, then: (*call).ar},
	{names: "unzip", values: "-d -P", then: (*call).unzip},
	{names: "gzip gunzip pigz bzip2 bunzip2 xz unxz zstd unzstd", values: "-S --suffix -T",
		outputs: "-o", then: (*call).compress},
	{names: "patch", values: "-p --strip -i --input -F -D -z --suffix -B -Y -V",
		outputs: "-o --output -r --reject-file", chdir: "-d --directory", then: (*call).patch},
	{names: "apply_patch applypatch", then: (*call).applyPatch},
	{names: "git", style: first, values: "-c --git-dir --namespace --config-env",
		chdir: "-C --work-tree", then: (*call).git},

	// Programs that run other programs.
	{names: "sh bash dash zsh ksh ash", style: first, values: "-o -O --rcfile",
		risk: &shellRisk, then: (*call).shell},
	{names: "env", style: first, values: "-u --unset -S --split-string", chdir: "-C --chdir",
		then: (*call).env},
	{names: "sudo doas", style: first, values: "-u --user -g --group -p -h -C", chdir: "-D --chdir",
		runs: "-e -i -s", then: (*call).env},
	{names: "nohup setsid busybox chronic unbuffer caffeinate", style: first, operands: wraps},
	{names: "nice ionice stdbuf", style: first, values: "-n --adjustment -c -i -o -e",
		operands: wraps},
	{names: "timeout gtimeout", style: first, values: "-s --signal -k --kill-after", skip: 1,
		operands: wraps},
	{names: "taskset chrt", style: first, skip: 1, operands: wraps},
	{names: "time", style: first, values: "-f --format", outputs: "-o --output", operands: wraps},
	{names: "strace ltrace", style: first, values: "-e -s -p", outputs: "-o", operands: wraps},
	{names: "npx bunx", style: first, values: "-p --package -c", operands: wraps, opaque: true,
		risk: &npxRisk},
	{names: "script", values: "-c --command", operands: writes, opaque: true},
	{names: "flock", style: first, values: "-w --timeout -E", then: (*call).flock},
	{names: "watch", style: first, values: "-n --interval", then: (*call).watch},
	{names: "xargs", style: first,
		values:   "-I -n --max-args -L -P --max-procs -d --delimiter -E -s -a --arg-file",
		attached: "-i -l -e", then: (*call).xargs},
	{names: "find", then: (*call).find},
}

const (
	copyValues = "-t --t[arget-directory] -S --suffix"
	grepValues = "-e --regexp -m --max-count -A -B -C -d --include --exclude --exclude-dir " +
		"--context --after-context --before-context"
	curlValues = "-o --output --output-dir --url -H --header -d --data --data-raw --data-binary " +
		"--data-urlencode --json -F --form -X --request -u --user -A --user-agent -e -b --cookie " +
		"-w --write-out -m --max-time --connect-timeout --retry -x -r -C -E -K -z"
	rsyncValues = "-e --rsh -f --filter --exclude --include --exclude-from --include-from " +
		"--files-from --suffix --chmod --chown --timeout --bwlimit --link-dest --compare-dest " +
		"--copy-dest --max-size --min-size"
)
