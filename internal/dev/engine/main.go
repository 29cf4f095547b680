// Command engine prints the path of an engine, and installs one if there is none.
package main

import (
	"fmt"
	"log"

	"tfstage/internal/dev/lab"
)

func main() {
	path, err := lab.Engine()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}
