package protofile

import (
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Link reads what [Loader.Load] would, and returns the descriptors of the named
// files, for callers that need their options. An import of one of the known
// files needs no copy on disk.
func (l Loader) Link(paths []string, known ...protoreflect.FileDescriptor) ([]protoreflect.FileDescriptor, error) {
	r := l.newResolver(paths)
	for _, f := range known {
		r.built[f.Path()] = protodesc.ToFileDescriptorProto(f)
	}
	return r.link(paths)
}
