#let doc = json(bytes(sys.inputs.document))
#let symbols = json(bytes(sys.inputs.symbols))
#let (navy, grey) = (rgb("#1f3a5f"), rgb("#505b69"))
#let tones = (pass: rgb("#17663a"), fail: rgb("#b01818"), caution: rgb("#855200"), open: grey)
#let washes = (pass: rgb("#ebf6ef"), fail: rgb("#fdeeee"), caution: rgb("#fff6e3"), open: rgb("#f1f3f6"))
#let section-numbers = doc.sections.enumerate(start: 1).map(((n, section)) => (section.id, n)).to-dict()

#set document(title: doc.kicker + ": " + doc.title, date: none)
#set text(font: "DejaVu Sans", size: 8.8pt, fill: rgb("#1b2430"), lang: "en", ligatures: false)
#set par(leading: 0.58em, spacing: 0.95em)
#set list(spacing: 0.75em)
#set page(paper: "a4", margin: (x: 18mm, top: 16mm, bottom: 19mm), header: if doc.warning != "" {
  block(width: 100%, fill: tones.fail, inset: 5pt, align(center, text(fill: white, weight: "bold", symbols.fail + " " + doc.warning)))
}, footer: context {
  set text(size: 7pt, fill: grey)
  grid(columns: (1fr, auto), column-gutter: 1em, doc.footer, [Page #counter(page).display("1 of 1", both: true)])
})
#set heading(numbering: (..n) => if n.pos().len() == 1 { str(n.at(0)) })
#show heading: set text(fill: navy)
#show heading.where(level: 1): it => block(
  width: 100%, above: 2em, below: 0.9em, inset: (bottom: 4pt), stroke: (bottom: 1pt + navy), sticky: true,
  text(size: 12.5pt, it),
)
#show heading.where(level: 2): it => block(above: 1.4em, below: 0.8em, sticky: true, text(size: 10pt, it.body))
// A word is broken only if it is wider than the room that it has.
#let long-word = regex("[^\\s/-]{13,}")
#let breakable(body) = layout(room => {
  show long-word: it => context if measure(it).width <= room.width { it } else {
    it.text.clusters().chunks(4).map(chunk => box(chunk.join())).join()
  }
  body
})
#let fitted(words) = if words.contains(long-word) { breakable(words) } else { words }

#let small(body) = text(size: 0.87em, fill: grey, body)
#let linked-text(words, target) = if target == "" { words } else {
  link(if target.starts-with("#") { label(target.slice(1)) } else { target }, text(fill: rgb("#14509e"), words))
}
#let cell(value) = if type(value) == str { fitted(value) } else if "pairs" in value {
  breakable({
    if value.anchor != "" [#metadata(none)#label(value.anchor)]
    value.pairs.map(((words, target)) => linked-text(words, target)).join(" ")
  })
} else {
  text(fill: tones.at(value.status), weight: "bold", symbols.at(value.status) + "\u{a0}" + value.text)
}
#let show-table(b) = {
  let linked = b.links.len() > 0
  set text(size: 0.92em)
  table(
    columns: b.widths.map(width => width * 1fr) + if linked { (auto,) },
    align: (x, y) => if x in b.numeric or x == b.widths.len() { right } else { left },
    stroke: (x, y) => (bottom: 0.5pt + rgb("#d5dae1")),
    fill: (x, y) => if y == 0 { rgb("#eef1f5") },
    inset: (x: 4pt, y: 4pt),
    table.header(..(b.columns + if linked { ("Section",) }).map(strong)),
    ..b.rows.enumerate().map(((n, row)) => row.map(cell) + if linked {
      (link(label(b.links.at(n)), str(section-numbers.at(b.links.at(n)))),)
    }).flatten().map(table.cell.with(breakable: false)),
  )
}
#let show-block(b) = {
  if b.kind == "heading" { heading(level: 2, b.text) }
  else if b.kind == "paragraph" { block(spacing: 0.95em, if b.small { small(fitted(b.text)) } else { fitted(b.text) }) }
  else if b.kind == "bullets" { list(..b.items.map(fitted)) }
  else if b.kind == "facts" {
    set text(size: 7.6pt)
    grid(columns: (1fr, 5fr), gutter: 6pt, ..b.pairs.map(((name, value)) => (text(fill: grey, name), fitted(value))).flatten())
  } else if b.kind == "table" { block(breakable: b.rows.len() > 8, show-table(b)) }
  else if b.kind == "figure" {
    block(breakable: false, below: 1.4em, {
      block(below: 0.5em, image(bytes(b.svg), format: "svg", width: 100%, alt: b.caption))
      small(b.caption)
    })
  } else if b.kind == "box" {
    let tone = tones.at(b.status)
    block(width: 100%, breakable: false, fill: washes.at(b.status), stroke: (left: 4pt + tone), inset: (x: 11pt, y: 9pt), {
      par(text(size: 11.5pt, weight: "bold", fill: tone, symbols.at(b.status) + " " + b.title))
      for line in b.text.split("\n") { par(line) }
    })
  } else if b.kind == "columns" {
    block(above: 1.5em, below: 1.6em, grid(columns: b.lists.len() * (1fr,), column-gutter: 16pt, ..b.lists.map(((title, items)) => {
      heading(level: 2, title)
      list(..items)
    })))
  } else { panic("unknown block " + b.kind) }
}

#block(below: 9pt, text(size: 8pt, weight: "bold", fill: navy, tracking: 0.4pt, upper(doc.kicker)))
#block(below: 9pt, text(size: if doc.title.clusters().len() > 45 { 12pt } else { 18pt }, weight: "bold", fitted(doc.title)))
#par(small(doc.subtitle))
#{
  set text(size: 9pt)
  for b in doc.front { show-block(b) }
}
#pagebreak(weak: true)
#heading(level: 2, "Contents")
#outline(title: none, depth: 1)
#for section in doc.sections {
  [#heading(level: 1, section.title)#label(section.id)]
  for (n, b) in section.blocks.enumerate() {
    let opens = n == 0 or section.blocks.at(n - 1).kind == "heading"
    let introduces = opens and b.kind == "paragraph" and n + 1 < section.blocks.len()
    if introduces { block(sticky: true, show-block(b)) } else { show-block(b) }
  }
}
