package shell

import "strings"

const containerValues = "-e --env --env-file -u --user -w --workdir --index --detach-keys " +
	"-v --volume -p --publish --name --network --net --entrypoint --mount --platform -l --label " +
	"--add-host --link --volumes-from -m --memory --cpus --gpus -h --hostname --pull --restart " +
	"--cap-add --cap-drop --device --dns --tmpfs --ulimit --security-opt --shm-size --ipc --pid " +
	"--group-add --userns --log-driver --log-opt --expose --pod"

// containerRisks has the container engines. Containers and images can be made again; volumes
// cannot.
var containerRisks = []risk{
	{names: "docker podman nerdctl finch buildah", runs: []runner{
		{after: "exec", values: containerValues, skip: 1, remote: true},
		{after: "run", values: containerValues, skip: 1, remote: true, image: true},
		{after: "compose|container exec", values: containerValues, skip: 1, remote: true},
		{after: "compose|container run", values: containerValues, skip: 1, remote: true,
			image: true}},
		stops: []string{"push", "image|manifest|compose|plugin push", "buildx imagetools create",
			"build|buildx|builder|compose --push|--output=*type=registry*|--output=*push=true*",
			"volume rm|remove|prune", "system prune --volumes|-a|--all", "system reset",
			"trust revoke", "compose up -V|--renew-anon-volumes", "rm -v|--volumes",
			"container rm|remove -v|--volumes", "compose down|rm -v|--volumes",
			"stack|secret rm|remove|down", "swarm leave", "machine rm|reset"}},
	{names: "docker-compose podman-compose", stops: []string{"push", "down|rm -v|--volumes"},
		runs: []runner{{after: "exec", values: containerValues, skip: 1, remote: true},
			{after: "run", values: containerValues, skip: 1, remote: true, image: true}}},
	{names: "colima limactl multipass lxc incus", stops: []string{"delete|purge"}},
}

const kubeValues = "-n --namespace --context --kubeconfig --cluster --user --as -s --server " +
	"--token -c --container -l --selector --field-selector -f --filename -k --kustomize " +
	"--grace-period --timeout -o --output --request-timeout --image --env --restart"

// clusterRisks has Kubernetes and the tools around it.
var clusterRisks = []risk{
	{names: "kubectl oc k kubecolor", check: (*call).checkKubeDelete,
		runs: []runner{{after: "exec|rsh|run|debug", values: kubeValues, skip: 1, dashes: true,
			remote: true}},
		stops: []string{"drain", "adm drain", "replace|apply --force", "apply --prune"}},
	{names: "microk8s k3s", runs: []runner{{after: "kubectl|helm", command: (*call).allArguments}},
		stops: []string{"reset"}},
	{names: "helm", stops: []string{"uninstall|delete|del|un|push|cm-push"}},
	{names: "helmfile", stops: []string{"destroy|delete"}},
	{names: "kind minikube kops skaffold kapp", stops: []string{"delete"}},
	{names: "k3d", stops: []string{"cluster|node delete|del|rm"}},
	{names: "eksctl", stops: []string{"delete|drain"}},
	{names: "kubeadm talosctl", stops: []string{"reset"}},
	{names: "argocd", stops: []string{"app|appset|proj delete", "cluster rm", "app sync --prune"}},
	{names: "flux istioctl", stops: []string{"delete|uninstall"}},
	{names: "velero", stops: []string{"delete", "* delete"}},
	{names: "nomad", stops: []string{"... stop -purge", "volume|namespace delete"}},
}

// infrastructureRisks has the tools for infrastructure as code. Applying a plan can destroy too.
var infrastructureRisks = []risk{
	{names: "terraform tofu opentofu terragrunt tf", passes: []string{"-refresh-only"},
		stops: []string{"apply|destroy|force-unlock|apply-all|destroy-all",
			"run-all|run apply|destroy", "stack run apply|destroy",
			"state rm|push|mv|replace-provider", "workspace delete"}},
	{names: "pulumi", passes: []string{"--preview-only"}, stops: []string{
		"up|update|destroy|down|dn", "stack rm|remove|import", "state delete|remove|rm", "env rm"}},
	{names: "cdk aws-cdk cdktf cdktf-cli",
		stops: []string{"deploy|destroy|apply|gc !--no-execute|--method=prepare-change-set"}},
	{names: "sam", stops: []string{"deploy|delete|sync|publish !--no-execute-changeset"}},
	{names: "serverless sls sst", stops: []string{"deploy|remove|rollback"},
		passes: []string{"deploy list"}},
	{names: "azd", stops: []string{"up|down|deploy|provision !--preview"}},
}

// cloudRisks has the clients of cloud providers and of object stores.
var cloudRisks = []risk{
	{names: "aws aws-cli awscli",
		passes: []string{"... help $", "--generate-cli-skeleton", "configure",
			"* delete-tags|delete-message|delete-change-set"},
		stops: []string{"* delete|delete-*|batch-delete-*|admin-delete-*|terminate-*|purge-*|" +
			"deregister-*|schedule-key-deletion|release-address|close-account|remove-*-from-*",
			"s3 rm|rb", "s3 sync --delete", "s3 mv s3://*", "cloudformation deploy",
			"lambda update-function-code",
			"secretsmanager put-secret-value|update-secret", "ssm put-parameter --overwrite"},
		runs: []runner{{after: "ecs execute-command", command: (*call).remoteCommand,
			remote: true}}},
	{names: "gcloud", passes: []string{"config|components|auth|topic"}, check: (*call).checkVerb,
		stops: []string{"... storage rsync --delete-unmatched-destination-objects",
			"... sql backups restore"},
		runs: []runner{{after: "compute ssh", command: (*call).remoteCommand, remote: true}}},
	{names: "gsutil", stops: []string{"rm|rb", "rsync -d !-n"}},
	{names: "az azure-cli", passes: []string{"config|extension|cache|find", "--what-if"},
		check: (*call).checkVerb,
		stops: []string{"storage remove", "deployment ... create --mode=Complete", "webapp up"}},
	{names: "azcopy", stops: []string{"remove|rm", "sync --delete-destination"}},
	{names: "doctl hcloud linode-cli scw vultr-cli civo oci openstack ibmcloud",
		passes: []string{"auth|context|config"}, check: (*call).checkVerb},
	{names: "rclone", passes: []string{"-n", "config"}, check: (*call).checkRclone},
	{names: "s3cmd s5cmd mc mcli", passes: []string{"-n|--fake"},
		stops: []string{"del|rm|rb", "sync|mirror --delete-removed|--delete|--remove"}},
}

// deployRisks has the hosting platforms. A preview passes, and a release to production does not.
var deployRisks = []risk{
	{names: "vercel vc",
		passes: []string{"ls|list|build|pull|inspect|logs|dev", "* status|pull|ls"},
		stops: []string{"--prod|--production|--target=production",
			"remove|rm|promote|rollback|redeploy",
			"* rm|remove|del", "alias set"}},
	{names: "netlify netlify-cli ntl", stops: []string{"deploy --prod|-p|--prod-if-unlocked",
		"sites:delete|env:unset|env:delete|env:remove|blobs:delete"}},
	{names: "fly flyctl", check: (*call).checkPlatformSQL,
		runs: []runner{{after: "ssh console", command: (*call).remoteCommand, remote: true},
			{after: "console", command: (*call).remoteCommand, remote: true}},
		stops: []string{"deploy !--build-only", "destroy", "* destroy|delete|remove|rm",
			"secrets set|unset|import", "tokens revoke", "ips release", "scale count 0"}},
	{names: "heroku", check: (*call).checkPlatformSQL,
		runs: []runner{{after: "run|run:detached", command: (*call).herokuCommand, remote: true}},
		stops: []string{"destroy|rollback|*:destroy|*:delete|addons:remove|pg:reset|pg:copy|" +
			"pg:push|pg:backups:restore|pg:credentials:rotate|config:unset|config:remove|" +
			"releases:rollback|container:push|container:release|pipelines:promote|" +
			"pg:unfollow|domains:clear|domains:remove|certs:remove|apps:transfer"}},
	{names: "wrangler", passes: []string{"--local"}, check: (*call).checkPlatformSQL,
		stops: []string{"deploy|publish|delete|rollback", "pages|versions|triggers deploy|publish",
			"* delete|purge", "kv|r2|pages|queues * delete", "secret put|bulk",
			"d1 time-travel restore"}},
	{names: "firebase firebase-tools", stops: []string{"deploy|*:delete|*:bulkdelete|*:destroy|" +
		"database:remove|database:set|hosting:disable|hosting:clone|ext:uninstall|*:rollback|" +
		"functions:config:unset|functions:secrets:prune"}},
	{names: "railway", stops: []string{"up|down|delete|redeploy", "* delete"},
		runs: []runner{{after: "run", values: "-s --service -e --environment"}}},
	{names: "render", stops: []string{"deploys create", "* delete"}},
	{names: "amplify", stops: []string{"delete|push|publish", "env remove"}},
	{names: "eb", stops: []string{"deploy|terminate"}},
	{names: "kamal", stops: []string{"deploy|redeploy|remove|rollback", "* remove"}},
	{names: "cap", stops: []string{"* deploy|deploy:rollback"}},
	{names: "dokku", stops: []string{"*:destroy"}},
	{names: "eas eas-cli", stops: []string{"submit|update|*:delete"}},
	{names: "convex", stops: []string{"deploy", "import --replace|--replace-all"}},
	{names: "deployctl", stops: []string{"deploy --prod", "* delete"}},
	{names: "surge", stops: []string{"teardown"}},
}

// checkKubeDelete passes the kinds that a controller makes again, or that hold no state.
func (c *call) checkKubeDelete() {
	const passing = "po pod pods job jobs rs replicaset replicasets ev event events"
	c.parseAs(&program{values: kubeValues})
	if c.operand(0) != "delete" {
		return
	}
	kinds := strings.Split(c.operand(1), ",")
	if strings.Contains(c.operand(1), "/") {
		kinds = c.from(1)
	}
	for _, kind := range kinds {
		kind, _, _ = strings.Cut(strings.ToLower(kind), "/")
		if !listed(passing, strings.TrimSuffix(kind, ".batch")) || c.has("--all") {
			c.cannotUndo(strings.Join(appendName([]string{c.name, "delete"}, kind), " "))
		}
	}
}

// checkVerb is for a client that takes any number of nouns and then a verb, which decides.
func (c *call) checkVerb() {
	const (
		final = "delete del rm destroy purge terminate delete-batch bulk-delete rebuild deploy"
		other = "list ls describe show get read cat cp create update set add ssh help"
	)
	name := []string{c.name}
	for i, arg := range c.args {
		if isOption(arg) || i > 0 && isOption(c.args[i-1]) && !strings.Contains(c.args[i-1], "=") {
			continue
		}
		isNoun := len(name) == 1 && arg == "deploy"
		if name = appendName(name, arg); listed(final, arg) && !isNoun {
			c.cannotUndo(strings.Join(name, " "))
			return
		} else if listed(other, arg) {
			return
		}
	}
}

// checkRclone leaves local folders to the sweep.
func (c *call) checkRclone() {
	for _, pattern := range []string{"delete|deletefile|purge|cleanup|move *:*", "sync * *:*"} {
		if m, ok := matchPattern(pattern, c.args); ok {
			c.cannotUndo(c.name + " " + m.name[0])
		}
	}
}

func (c *call) checkPlatformSQL() {
	if matchesOne([]string{"pg:psql|psql", "postgres|pg|mpg connect", "d1 execute"}, c.args) {
		c.checkSQL()
	} else if matchesOne([]string{"redis:cli"}, c.args) {
		(&call{reader: c.reader, s: c.s, name: c.name}).checkRedis()
	}
}

// remoteCommand returns the command that is given as an option, wherever that is, or after "--".
func (c *call) remoteCommand() []string {
	c.parseAs(&program{values: "-C --command"})
	if c.dashes >= 0 && !c.has("--command") {
		return []string{"sh", "-c", strings.Join(c.from(c.dashes), " ")}
	}
	return []string{"sh", "-c", c.value("-C --command")}
}

// herokuCommand takes heroku's own options out of the command, where they may be mixed in.
func (c *call) herokuCommand() []string {
	var words []string
	for i := 0; i < len(c.args); i++ {
		switch name, _, attached := strings.Cut(c.args[i], "="); {
		case listed("-a --app -r --remote -s --size --type", name):
			if !attached {
				i++
			}
		case words == nil && (isOption(name) || strings.HasPrefix(name, "run")):
		default:
			words = append(words, c.args[i])
		}
	}
	return []string{"sh", "-c", strings.Join(words, " ")}
}
