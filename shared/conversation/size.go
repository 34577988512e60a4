package conversation

import (
	"github.com/go-json-experiment/json"

	"github.com/oncue-chat/oncue/shared/wire"
)

// maxPageBytes keeps a page of large turns, or of an export, within the 6 MB that a Lambda function may answer.
const maxPageBytes = 1 << 20

// fit asks for fewer items while a page is far over maxPageBytes. A turn is shown with its inputs and
// steps, so its size is known only once they are read.
func fit[T any](p wire.Paging, list func(wire.Paging) (wire.Page[T], error)) (wire.Page[T], error) {
	for {
		page, err := list(p)
		size := encodedSize(page)
		if err != nil || len(page.Items) < 2 || size <= 2*maxPageBytes {
			return page, err
		}
		p.Limit = max(1, len(page.Items)*maxPageBytes/size)
	}
}

func encodedSize[T any](page wire.Page[T]) int {
	encoded, _ := json.Marshal(page.Items)
	return len(encoded)
}
