package forward

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/skimwire/skimwire/internal/cli"
	"github.com/skimwire/skimwire/internal/gateway/contract"
	"github.com/skimwire/skimwire/internal/kafkaurl"
)

type topic struct {
	client  *kgo.Client
	headers []kgo.RecordHeader
}

func parseKafka(text string) (*Destination, error) {
	u, err := kafkaurl.Parse(text, "format", "name", "max-batch")
	if err != nil {
		return nil, err
	}
	format, err := formatOr(u.Params["format"], contract.Protobuf)
	if err != nil {
		return nil, err
	}
	var batch cli.Size
	if batch.Set(cmp.Or(u.Params["max-batch"], "1MiB")) != nil || batch < 1<<10 || batch > 96<<20 {
		return nil, fmt.Errorf("%v: max-batch is a size from 1KiB to 96MiB", u)
	}
	opts, err := u.Options()
	if err != nil {
		return nil, err
	}
	// An idempotent producer never gives a record up, and so would hide an outage.
	client, err := kgo.NewClient(append(opts, kgo.DefaultProduceTopic(u.Topic), kgo.RequiredAcks(kgo.AllISRAcks()), kgo.DisableIdempotentWrite(),
		kgo.RecordDeliveryTimeout(sendTimeout), kgo.ProducerBatchMaxBytes(int32(batch)), kgo.MetadataMinAge(time.Second))...)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", u, err)
	}
	t := topic{client, []kgo.RecordHeader{{Key: "content-type", Value: []byte(format.MediaType())}}}
	return &Destination{Name: cmp.Or(u.Params["name"], u.String()), format: format, sender: t}, nil
}

func (t topic) send(ctx context.Context, page []message) {
	var wg sync.WaitGroup
	for i := range page {
		m := &page[i]
		if m.err != nil {
			continue
		}
		wg.Add(1)
		t.client.Produce(ctx, &kgo.Record{Key: []byte(m.id.String()), Value: m.body, Headers: t.headers}, func(_ *kgo.Record, err error) {
			defer wg.Done()
			if m.err = err; errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.InvalidRecord) {
				m.err = refusal{err}
			}
		})
	}
	wg.Wait()
}

func (t topic) close() { t.client.Close() }
