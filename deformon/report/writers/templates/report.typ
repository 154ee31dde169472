#let report = json(bytes(sys.inputs.document))
#let (accent, grey, alarm) = (rgb("#004488"), luma(90), rgb("#a4162c"))
#let chinese = report.lang == "zh"
#let fonts = (
  if chinese { (name: "Libertinus Serif", covers: "latin-in-cjk") } else { "Libertinus Serif" },
  ..("Noto Serif CJK SC", "Source Han Serif SC", "Songti SC"),
  ..json(bytes(sys.inputs.fonts)),
)

#set document(title: report.title, date: none)
#set text(font: fonts, size: if chinese { 10pt } else { 10.5pt }, lang: report.lang, fill: luma(20))
#set text(hyphenate: false, number-type: "lining")
#set smartquote(enabled: false)
#set par(leading: if chinese { 0.75em } else { 0.6em }, spacing: 1em)
#set list(indent: 0.4em)
#set page(
  paper: "a4",
  margin: (x: 20mm, top: 18mm, bottom: 22mm),
  footer: context {
    set text(size: 8.5pt, fill: grey)
    grid(columns: (1fr, auto), gutter: 2em, report.footer, counter(page).display("1 / 1", both: true))
  },
)
#show heading: set text(fill: accent)
#show heading.where(level: 1): set text(size: 13pt)
#show heading.where(level: 1): set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 2): set text(size: 10.5pt)
#show heading.where(level: 2): set block(above: 1.1em, below: 0.65em)
#show "₀": sub(typographic: false, size: 0.7em, "0")
#show regex("mm/(d|yr|a|h|m)"): box
// A very long name may break anywhere, or it would run into the next column.
#show regex("[!-~]{25,}"): word => word.text.clusters().map(box).join()

#let caption(it) = text(size: 9.5pt, strong(it.label) + h(0.7em) + it.caption)
#let labelled(label) = text(fill: grey, label)
#let two-columns = table.with(columns: (27%, 1fr), stroke: none, inset: (left: 0pt, y: 2.8pt))

#let toned(words, tone) = {
  if tone == "alarm" { text(fill: alarm, weight: "bold", words) }
  else if tone == "caution" { text(fill: rgb("#7a5200"), strong(words)) }
  else { words }
}

#let data-table(it) = {
  let characters = it.widths.sum()
  let depth = if it.groups == () { 1 } else { 2 }
  let groups = ()
  for (title, span) in it.groups {
    let rule = if title == "" { none } else { (bottom: 0.4pt + grey) }
    groups.push(table.cell(colspan: span, align: center + bottom,
      block(width: 100%, stroke: rule, outset: (bottom: 3pt), strong(title))))
  }
  let titles = it.columns.map(column => table.cell(align: bottom + if column.numeric { right } else { left }, {
    strong(column.title)
    if column.unit != "" { linebreak() + labelled(column.unit) }
  }))
  let cells = it.rows.map(row => row.zip(it.columns).map((((words, tone), column)) => {
    toned(if column.numeric { words.replace("-", "−") } else { words }, tone)
  }))
  // The caption of a long table is part of its header, so that each page has it.
  let long = not it.short
  let above = ()
  if long {
    above.push(table.cell(colspan: it.columns.len(), align: left, inset: (x: 0pt, top: 0pt, bottom: 7pt), caption(it)))
  }
  let depth = depth + above.len()
  block(above: 1.4em, breakable: long, {
    if not long { block(below: 0.7em, caption(it)) }
    set text(size: calc.min(9pt, 170mm / characters / 0.47), number-width: "tabular")
    set par(leading: 0.45em)
    block(width: if it.columns.len() < 4 { 45% } else { 100% }, stroke: (bottom: 0.8pt), table(
      columns: it.widths.map(width => width * 1fr),
      align: it.columns.map(column => if column.numeric { right } else { left }),
      inset: (x, _) => (left: if it.columns.at(x).indented { 1.1em } else { 0.4em }, right: 0.4em, y: 0.36em),
      stroke: (_, y) => (top: if y == above.len() { 0.8pt }, bottom: if y == depth - 1 { 0.5pt }),
      fill: (_, y) => if y >= depth and calc.odd(y - depth) { rgb("#f3f5f7") },
      table.header(..above, ..groups, ..titles),
      ..cells.flatten(),
    ))
    for note in it.notes { block(above: 0.6em, text(size: 8.5pt, labelled(note))) }
  })
}

#let run((words, italic, shift)) = {
  let set-in = if italic { emph(words) } else { words }
  if shift == "sub" { sub(typographic: false, size: 0.7em, set-in) }
  else if shift == "super" { super(typographic: false, size: 0.7em, set-in) }
  else { set-in }
}

#let writers = (
  Heading: it => heading(level: it.level, it.text),
  Paragraph: it => {
    if it.style == "lead" { block(sticky: true, strong(it.text)) }
    else if it.style == "opening" { block(sticky: true, breakable: false, it.text) }
    else if it.style == "alert" {
      block(width: 100%, inset: 8pt, fill: rgb("#f9eeee"), stroke: (left: 2.5pt + alarm), it.text)
    } else { par(it.text) }
  },
  Bullets: it => block(breakable: it.items.len() > 5, list(..it.items)),
  Facts: it => if it.paired {
    set text(size: 9.5pt)
    block(above: 0.7em, two-columns(
      columns: (auto, 1fr, auto, 1fr),
      inset: (left: 0pt, right: 1em, y: 2.4pt),
      ..it.rows.map(((label, words)) => (labelled(label), words)).flatten(),
    ))
  } else {
    let value = if it.code { text.with(font: ("DejaVu Sans Mono", ..fonts), size: 8pt) } else { x => x }
    block(breakable: it.rows.len() > 12, two-columns(
      align: if it.code { horizon } else { top },
      ..it.rows.map(((label, words)) => (labelled(label), value(words))).flatten(),
    ))
  },
  Signatures: it => block(breakable: false, above: 1.6em, table(
    columns: (27%, 1fr, 1fr, 16%),
    align: bottom,
    inset: (_, y) => (left: 0pt, bottom: 4pt, top: if y == 0 { 0pt } else { 10pt }),
    stroke: (_, _) => (bottom: 0.4pt + luma(170)),
    ..it.header.map(labelled),
    ..it.rows.map(((role, name)) => (labelled(role), name, "", "")).flatten(),
  )),
  Formulas: it => block(breakable: false, two-columns(
    inset: (left: 0pt, y: 3.6pt),
    ..it.rows.map(((runs, meaning)) => (runs.map(run).join(), meaning)).flatten(),
  )),
  Picture: it => block(breakable: false, above: 1em, below: 1.4em, {
    image(bytes(it.svg), format: "svg", width: 100%, alt: it.caption)
    block(above: 0.5em, caption(it))
  }),
  ReportTable: data-table,
)

#block(width: 100%, stroke: (bottom: 1.2pt + accent), inset: (bottom: 9pt), {
  let logo = if sys.inputs.logo != "" { image(bytes(sys.inputs.logo), format: "svg") }
  grid(columns: (1fr, auto), align: (bottom, bottom), {
    labelled(report.subtitle)
    block(above: 0.9em, text(size: 20pt, weight: "bold", fill: accent, report.title))
  }, logo)
})
#for it in report.blocks { writers.at(it.kind)(it) }
