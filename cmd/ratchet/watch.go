package main

import (
	"fmt"
	"net"
	"strconv"

	"github.com/urfave/cli/v2"

	"ratchet/internal/loop"
	"ratchet/internal/loop/page"
)

func watchCommand() *cli.Command {
	return &cli.Command{
		Name: "watch", Usage: "serve the run's progress page, live, to this machine only", Category: running,
		Flags: []cli.Flag{&cli.IntFlag{Name: "port", Usage: "listen on port `N`", DefaultText: "any that is free"}, jsonFlag()},
		Action: withRun(func(c *cli.Context, r *loop.Run) error {
			ctx, stop := interruptible(c)
			defer stop()
			listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(c.Int("port"))))
			if err != nil {
				return fmt.Errorf("%w; give another --port, or none for any that is free", err)
			}
			defer listener.Close()
			server := page.NewServer(page.Follow(r))
			url := "http://" + listener.Addr().String() + server.Path
			err = report(c, map[string]string{"url": url}, func() {
				say("%s", url)
				say("That shows run %s, live, until you press Ctrl-C. The address is its password: keep it from the run's agents.", r.ID)
			})
			if err != nil {
				return err
			}
			return server.Serve(ctx, listener)
		}),
	}
}
