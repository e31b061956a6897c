package shell_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ratchet/guard/shell"
	"ratchet/internal/testing/fixture"
)

// Each line ends by calling `show`, whose arguments the reader must work out exactly as zsh does.
const zshExpansions = `
show src/**/*.txt **/c.txt src/***/x.txt src/** **/ src/*/ src/link/../*.md
show src/*(.) src/*(/) src/*(@) src/*(-/) src/*(^.) *(D.) no*(N) src/*([2]) src/*(.[1,2])
show src/*.txt(:t) src/**/*(.:t:r) README.md(.) src/(a|b).txt src/[^a].txt src/[[:alpha:]].*
touch src/{1,02,30}; show src/<1-9> src/<->
setopt extended_glob; show src/^a.txt src/*.txt~*b.* (#i)readme.md src/a#.txt src/*(#q/)
setopt nullglob globdots; show no* *
set -o nonomatch; show no* 'src/*' src/\* [ ]
unsetopt nomatch; show no*
noglob show src/* a?b
f='a b'; e=; show $f ${=f} $=f x${=f}y $e "$e" '' "" $e$e "${=f}"
setopt shwordsplit; f='a b'; show $f ${==f}
p='src/*.txt'; show $p ${~p} $(echo "$p") "$(echo a b)" $(echo a b)c x$(echo ' a')
a=(x 'y z' '' w); show $a "$a" "${a[@]}" "${(@)a}" "$a[*]" p${a}s $#a ${#a[2]} "$#a"
a=(x y z); i=1; show $a[1] ${a[2]} $a[-1] $a[0] $a[4] $a[2,3] $a[i+1] $a[$i] ${a:1} ${a:0:1}
a=(x y); a[1]=v; a[3]=w; a+=u; a+=(t); s=r; s+=(q); show $a $s ${^a}.c $(($#a + 1))
s=hello; show $s[1] $s[2,3] $s[-2,-1] ${s:1:2} ${s: -2} ${#s} ${(U)s} ${s:u} $+s ${+s}
typeset -A h; h=(k v l w); h[m]=x; show $h[k] ${h[m]} ${(ok)h} ${#h}
f=src/sub/c.tar.gz; show $f:h $f:t $f:r $f:e $f:t:r ${f:h:h} "$f:r.md" ${f:s/s/x/} ${f:gs/s/x/}
f=Img; show $f:latest $f:port $f:8 $f:main $f:file ${f}:t $f:h $f:e $f:s/I/i/x "$f":t
f=src/link/x.txt; show $f:a $f:A $f:P ${f:A:h} ~+/a
f=a.b.c; show ${f%.*} ${f%%.*} ${f#*.} ${f##*.} ${f/./_} ${f//./_} ${f/#a/x} ${f/%c/x} ${f%.(c|d)}
f=a/b; show "${f/a\/b/c\/d}" ${f/a\/b/c\/d} "${f//\//_}" "${f/a/"x y"}" "${f/a/$f}" "${f#"a/"}"
show $(echo $(echo a > /dev/null; echo b) | cat) $(cat <(echo a > /dev/null) | cat)
f='a*b'; p='*'; show ${f#$p} ${f#a$p} ${f%"*b"} ${f/\*/x} ${f##${~p}}
a=(a.c b.h c.c); show ${a%.c} ${a:#*.c} ${(M)a:#*.c} "${a%.c}" "${a[@]/./_}" $a:r
f=src/a.txt; show ${${f:t}%.txt} ${${(s:/:)f}[1]} ${(j:,:)${(s:/:)f}} "${(s./.)f}"
show ${(f)"$(ls src)"} "${(@f)$(ls lib)}" ${#${(f)"$(ls lib)"}}
a=(b a b); show ${(u)a} ${(o)a} ${(O)a} ${(F)a} "${(j:-:)a}"
e=; x='a b'; show ${e:-a b} ${e:-$x} ${e:-lib/*} "${e:-*}" ${x:+-f} ${e:+no} ${e:=set} $e ${:-y}
n=3; c=a,b; show {1..$n} {$c} {a,b}{c,$c} {a} x{} '{a,b}' {01..03}
set -- a 'b c'; show $@ "$@" "$*" $* $2 $# ${@[1]} ${@:2} $argv[1] "x$@y"
set -A a x y; set -euo pipefail; show $a
f() { local -a a; a+=($0 $1); show $a; }; f 'x y'
echo src lib | read d e; print -l x y | while read l; do last=$l; done; show $d $e $last
echo a b | read -A a; echo src | { read d; cd $d; }; show $a *.txt
cd src/sub; cd src/sub lib; show *
show "$(echo 'a\tb')" "$(echo -E 'a\tb')" $(echo - x) "$(print -r 'a\tb')" "$(command echo 'a\tb')"
print -v v a b; show $v ${(0)"$(print -N a b)"} $(print -l -- -x y)
echo x > src/m > src/n >> src/a.txt; show $(<src/m) $(<src/n) $(<src/a.txt)
show $(echo x > src/m | cat) $(cat < src/m < lib/y.txt) $(echo z | cat < src/m)
< lib/y.txt > src/m; echo x >! src/n; echo y >>! src/n; show $(cat src/m src/n) $(cat =(echo t))
for f (a 'b c' $(echo d)) r+=($f); for f in e; r+=($f); for f (g) { r+=($f) }; show $r
for k v in a b c; do r+=($k-$v); done; i=; for ((i=0; i<2; i++)) r+=($i); show $r
for a (1 2) for b (3 4) r+=($a$b) && r+=(.); show $r "for f (a) b" $(for f (x y) echo $f)
r=(); repeat 2 r+=(a); repeat 2 { r+=(b) }; repeat 0; do r+=(c); done; show $r repeat 2
foreach f (a b) r=$f; end; show $r
if [[ -d src/a.txt ]] { r=a } elif [[ -d src ]] { r=b } else { r=c }; show $r
i=0; while (( i < 2 )) { (( i++ )) }; if (( i )) r=$i; show $r
{ r=a } always { r+=b }; () { r+=$1 } c; () { r+=d }; show $r
function a b { r=$0 }; b; show $r
p='a*'; [[ ab == $p ]] || r=1; [[ ab == (a|c)b ]] && r+=2; case a/b in a*) r+=3;; esac; show $r
a=(x y); eval 'show $a[1]'
bash -c 'f="a b"; a=(x y); set -- $f ${a[1]}; echo $# $3' | read r; show $r
`

func TestZshExpansions(t *testing.T) {
	fixture.Slow(t)
	for line := range strings.Lines(strings.TrimSpace(zshExpansions)) {
		dir := newRepo(t)
		r, err := shell.Dialect{Zsh: true}.Read(shell.Local(), dir, "r=(); unset r; "+line)
		if err != nil {
			t.Errorf("%s%v", line, err)
			continue
		}
		cmd := exec.Command("zsh", "-fc", `show() { printf '%s\0' "$@"; }; `+line)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
		out, err := cmd.CombinedOutput()
		want := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
		if err != nil || len(r.Unread) != 1 || !slices.Equal(r.Unread[0].Args, want) {
			t.Errorf("%szsh gave %q, %v\nthe reader %q", line, want, err, r.Unread)
		}
	}
}

func TestNestedShells(t *testing.T) {
	dir := newRepo(t)
	const script = ` -c 'a=(x y); touch ${a[1]}'`
	for _, d := range []shell.Dialect{{}, {Zsh: true}} {
		for name, want := range map[string]string{
			"zsh": "x", "/bin/zsh -f": "x", "bash": "y", "sh": "y",
		} {
			r, err := d.Read(shell.Local(), dir, name+script)
			if err != nil || writes(dir, r) != want {
				t.Errorf("%s in %+v: got %+v, %v; want %s", name, d, r, err, want)
			}
		}
	}
}

// A command that zsh skips may still run under the user's own options.
func TestUnmatchedGlobKeepsWhatNoSweepCanMend(t *testing.T) {
	dir := newRepo(t)
	r, err := shell.Dialect{Zsh: true}.Read(shell.Local(), dir,
		"rm README.md .gitignore no*; git commit --no-verify -m no?")
	if err != nil || writes(dir, r) != ".gitignore" || !r.Unsure || r.SkipsHooks == "" {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestZshLimits(t *testing.T) {
	dir := newRepo(t)
	for _, command := range []string{
		"echo {1..99999}", "echo " + strings.Repeat("{a,", 2000), "a=x; while :; do a=$a$a; done",
		"echo " + strings.Repeat("${", 100) + "a" + strings.Repeat("}", 100),
		strings.Repeat("for f (a) ", 100) + "ls", "echo $((1" + strings.Repeat("+1", 20000) + "))",
	} {
		_, err := shell.Dialect{Zsh: true}.Read(shell.Local(), dir, command)
		if err == nil || strings.Contains(err.Error(), "could not be read (") {
			t.Errorf("%.40s: got %v, want a refusal", command, err)
		}
	}
}
