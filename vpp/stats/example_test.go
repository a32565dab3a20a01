package stats_test

import (
	"context"
	"fmt"
	"log"

	"github.com/skimwire/skimwire/vpp/stats"
)

func Example() {
	interfaces, err := stats.Client{Socket: stats.DefaultSocket}.Interfaces(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, i := range interfaces {
		fmt.Println(i.Name, i.RX.Packets, i.TX.Packets, i.Drops)
	}
}
