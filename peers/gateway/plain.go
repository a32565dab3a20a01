// Package gateway compares skimgate with the same service on the plain stack:
// Gin with encoding/json, grpc-go with protobuf-go and protovalidate, and
// MongoDB's InsertOne.
package gateway

import (
	"context"
	"net"
	"net/http"

	"buf.build/go/protovalidate"
	"github.com/gin-gonic/gin"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/skimwire/skimwire/peers/gen/gatepb"
)

type plain struct {
	gatepb.UnimplementedDocumentServiceServer
	reports *mongo.Collection
}

// An envelope is a JSON request, and what is stored. The generated structs have JSON tags.
type envelope struct {
	Docs *gatepb.Document `json:"docs"`
}

// ServePlain serves until a listener fails. It saves as durably as skimgate does.
func ServePlain(web, rpc net.Listener, mongoURL string) error {
	p := new(plain)
	if mongoURL != "" {
		client, err := mongo.Connect(options.Client().ApplyURI(mongoURL).SetWriteConcern(&writeconcern.WriteConcern{W: "majority", Journal: new(true)}))
		if err != nil {
			return err
		}
		p.reports = client.Database("plain").Collection("reports")
	}
	gin.SetMode(gin.ReleaseMode)
	router := gin.New() // with no logger
	router.GET("/healthz", func(c *gin.Context) { c.JSON(http.StatusOK, gin.H{"status": "ok"}) })
	router.POST("/report/validate", func(c *gin.Context) {
		if _, ok := bind(c); ok {
			c.JSON(http.StatusOK, gin.H{"status": "ok"})
		}
	})
	router.POST("/report", p.save)
	s := grpc.NewServer()
	gatepb.RegisterDocumentServiceServer(s, p)
	failed := make(chan error)
	go func() { failed <- s.Serve(rpc) }()
	go func() { failed <- router.RunListener(web) }()
	return <-failed
}

// bind checks the rules by hand, which is the fastest way with these structs.
func bind(c *gin.Context) (e envelope, ok bool) {
	if err := c.ShouldBindJSON(&e); err != nil {
		c.JSON(http.StatusBadRequest, gin.H{"status": "error"})
		return e, false
	}
	code, delivery := e.Docs.GetDepartment().GetCode(), e.Docs.GetDelivery()
	if code == "" || len(code) > 100 || delivery.GetCompany() == "" || delivery.GetAddress() == nil {
		c.JSON(http.StatusUnprocessableEntity, gin.H{"status": "error"})
		return e, false
	}
	return e, true
}

func (p *plain) save(c *gin.Context) {
	if e, ok := bind(c); !ok {
		return
	} else if _, err := p.reports.InsertOne(c.Request.Context(), e); err != nil {
		c.JSON(http.StatusServiceUnavailable, gin.H{"status": "error"})
		return
	}
	c.JSON(http.StatusCreated, gin.H{"status": "ok"})
}

func (p *plain) Validate(_ context.Context, r *gatepb.ValidateRequest) (*gatepb.ValidateResponse, error) {
	if err := protovalidate.Validate(r.GetDocument()); err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return &gatepb.ValidateResponse{Message: "ok"}, nil
}

func (p *plain) Save(ctx context.Context, r *gatepb.SaveRequest) (*gatepb.SaveResponse, error) {
	if err := protovalidate.Validate(r.GetDocument()); err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	if _, err := p.reports.InsertOne(ctx, envelope{r.GetDocument()}); err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	return &gatepb.SaveResponse{Message: "ok"}, nil
}
