package shell

// An Irreversible is a call whose effect no checkpoint can put back.
type Irreversible struct {
	Command string `json:"command"`
}
