// The least milliseconds that CIRCL's tkn20 takes for an AND of n attributes.
package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"log"
	"math"
	"strings"
	"time"

	"github.com/cloudflare/circl/abe/cpabe/tkn20"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func least[T any](work func() (T, error)) (milliseconds float64, result T) {
	milliseconds = math.Inf(1)
	for round := 0; round < 5; round++ {
		start := time.Now()
		made, err := work()
		milliseconds, result = math.Min(milliseconds, 1000*time.Since(start).Seconds()), made
		check(err)
	}
	return
}

func main() {
	public, master, err := tkn20.Setup(rand.Reader)
	check(err)
	message := make([]byte, 32)
	for _, count := range []int{6, 20, 100} {
		held, terms := map[string]string{}, []string{}
		for i := 0; i < count; i++ {
			name := fmt.Sprint("attr", 100+i)
			held[name], terms = "yes", append(terms, name+": yes")
		}
		var attributes tkn20.Attributes
		attributes.FromMap(held)
		var policy tkn20.Policy
		check(policy.FromString(strings.Join(terms, " and ")))

		keygen, key := least(func() (tkn20.AttributeKey, error) { return master.KeyGen(rand.Reader, attributes) })
		encrypt, sealed := least(func() ([]byte, error) { return public.Encrypt(rand.Reader, policy, message) })
		decrypt, opened := least(func() ([]byte, error) { return key.Decrypt(sealed) })
		if !bytes.Equal(opened, message) {
			log.Fatal("no round trip")
		}
		fmt.Printf("CIRCL tkn20, %d: keygen %.1f, encrypt %.1f, decrypt %.1f ms\n", count, keygen, encrypt, decrypt)
	}
}
