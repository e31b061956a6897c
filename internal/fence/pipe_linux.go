package fence

import (
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// A pipe is a descriptor that Go neither polls nor closes, and whose errors raise no signal.
type pipe int

func (p pipe) Read(data []byte) (int, error) {
	n, err := unix.Read(int(p), data)
	if errors.Is(err, unix.EINTR) {
		return 0, nil
	} else if n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (p pipe) Write(data []byte) (n int, err error) {
	for n < len(data) && (err == nil || errors.Is(err, unix.EINTR)) {
		var more int
		more, err = unix.Write(int(p), data[n:])
		n += max(more, 0)
	}
	return n, err
}

func (p pipe) number() (n uint32, ok bool) {
	var data [4]byte
	_, err := io.ReadFull(p, data[:])
	return binary.LittleEndian.Uint32(data[:]), err == nil
}

// send drops its error, which shows when the other pipe is read.
func (p pipe) send(n uint32) { _, _ = p.Write(binary.LittleEndian.AppendUint32(nil, n)) }

func (p pipe) sendText(text string) {
	_, _ = p.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text...))
}

// text returns "" on failure.
func (p pipe) text() string {
	size, _ := p.number()
	text := make([]byte, size)
	if _, err := io.ReadFull(p, text); err != nil {
		return ""
	}
	return string(text)
}
