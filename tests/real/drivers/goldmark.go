// Turns a page of Markdown into HTML with goldmark, deterministically.
package main

import (
	"os"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
)

const page = `# Fruit {#top .wide}

A *fig*, a **plum** &amp; a ~~pear~~ -- "ripe"[^1], at [the stall](/a%20b?c=é "Stall")
or [elsewhere][far].\
![A picture](fig.png) <b>bold</b> <mailto:fig@example.org> &#233; ` + "`code`" + `

Prices
------

| name | price |
| :--- | ----: |
| fig  | 3     |

> 1. first
>    - [x] done
>
> 2. second

	indented

~~~c
int main;
~~~

<div>
raw
</div>

***

Fig
: a fruit

[far]: /far
[^1]: Or nearly.
`

func main() {
	markdown := goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Strikethrough,
			extension.TaskList, extension.Footnote, extension.DefinitionList,
			extension.Typographer),
		goldmark.WithParserOptions(parser.WithAttribute(), parser.WithAutoHeadingID()))
	if err := markdown.Convert([]byte(page), os.Stdout); err != nil {
		panic(err)
	}
}
