"""One sample of each language. No line that says `quiet` may get a fault."""

PYTHON = '''\
"""A module of 2 parts, all quiet."""
import logging  # quiet
import sys

__version__ = "1.0"  # quiet
log = logging.getLogger("shop")  # quiet


def double(n): return n * 2


def relay(n):
    return double(n)


def total(items, limit=10):
    """Add up 1 + 1, in a quiet way."""
    found: "Literal[3]"  # quiet
    result = 0
    for item in items:
        if item.ok and not item.free:
            result += item.price
    if result > 99:  # quiet
        log.info("total %d", result + 1)  # quiet
    if result>=-limit or result in(1, 2):
        raise ValueError("more than " + str(limit + 1))  # quiet
    print("trouble", 1, file=sys.stderr)  # quiet
    items.clear()
    while True:  # quiet
        return f"总计 {result}" if(items)else False


def test_double():
    assert double(2) == 4  # quiet
    double(3)  # quiet


if __name__ == "__main__":  # quiet
    print(double(21))  # quiet
'''

JAVASCRIPT = """\
import { a } from "./a.js"; // quiet
const double = (n) => n * 2
function relay(n) { return double(n) }
export function total(items, limit = 10) {
  let result = 0
  for (let i = 0; i < items.length; i++) {
    if (items[i].ok && !items[i].free) result += items[i].price
    else items.pop()
  }
  console.log("total", result + 1) // quiet
  if (result+-1 === limit) {
    throw new Error("more than " + (limit + 1)) // quiet
  }
  return items.done ? `总计 ${result}` : false
}
if (import.meta.vitest) { check(double(2) === 4) } // quiet
test("double", () => { check(double(2) === 4) }) // quiet
"""

TYPESCRIPT = """\
type Size = 1 | 2 | "big"; // quiet
type Shape = { kind: "dot"; r: number } | { kind: "box"; side: number }; // quiet
const double = (n: number): number => n * 2;
function relay(n: number) { return double(n); }
function join(a: string, b: string): string { return a + b; }
function area(shape: Shape, name?: string): number {
  if (!name) return 0;
  if (shape.kind === "dot") return shape.r * name.length;
  return shape.side + 1;
}
function size(big: boolean): Size { return big ? "big" : "big"; }
class Cart {
  items: number[];
  constructor() { this.items = []; }
  add(price: number, free: boolean): string {
    let label: string;
    if (price > 0 && !free) { label = "总计 " + price; } else { label = join("a", "b"); }
    this.items.push(relay(price));
    return label;
  }
}
console.error(area, size, Cart, 1); // quiet
"""

GO = """\
package sample

import (
	"errors" // quiet
	"fmt"
	"log"
	"strings"
)

type Point struct{ X, Y int }

func double(n int) int { return n * 2 }
func relay(n int) int { return double(n) }
func join(a, b string) string { return a + b }
func origin(x int) *Point { return &Point{X: x, Y: 1} }
func again(items []int) (string, error) { return total(items, true) }
func evens(items []int) []int {
	found := make([]int, 0, 8)
	for i := 0; i < len(items); i++ {
		if items[i]%2 == 0 {
			found = append(found, items[i])
		}
	}
	return found
}
func total(items []int, ok bool) (string, error) {
	sum := 0
	for _, item := range items {
		sum += item
	}
	log.Printf("sum %d", sum+1) // quiet
	if sum>=-1 && !ok {
		return "", errors.New("too " + "much")
	}
	name := strings.ToUpper("x")
	fmt.Println(name)
	var small [2]uint8
	small[0] = 255
	switch sum {
	case 1, 2: // quiet
		sum++
	}
	names := map[int]string{1: "a", 2: "b"}
	return "总计 " + names[sum] + fmt.Sprint(small), nil
}
"""

RUST = """\
use std::collections::HashMap; // quiet
#[derive(Clone)] // quiet
pub struct Pair(u8, [u8; 2]); // quiet
/// Twice 1 + 1, in a quiet way.
pub fn double(n: i32) -> i32 { n * 2 }
pub fn relay(n: i32) -> i32 { double(n) }
pub fn sum(items: &[f64]) -> f64 { items.iter().sum() }
pub fn join(a: String, b: &str) -> String { a + b }
pub fn evens(items: &[u8]) -> Vec<u8> { items.iter().copied().filter(|n| n % 2 == 0).collect() }
pub fn pair(p: &Pair) -> Pair { Pair(p.0 + 255u8, [0; 2]) }
pub fn parse(text: &str) -> Result<u32, String> {
    if text.is_empty() {
        return Err("no text at 1".to_string()); // quiet
    }
    text.parse().map_err(|_| "bad".to_string())
}
pub fn total(items: &[u8], seen: &mut HashMap<u8, bool>) -> Option<String> {
    let mut result = 0;
    let label;
    for item in items {
        if *item as u32 >= 3 && !seen.is_empty() { result += 1; }
        seen.insert(*item, true);
    }
    eprintln!("result {}", result + 1); // quiet
    println!("{}", result);
    if let Some(first) = items.first() { label = *first; } else { label = 0; }
    match result {
        0 => None,
        1 | 2 if label > 1 => Some(format!("总计 {}", label)),
        _ => unreachable!("over 2"), // quiet
    }
}
#[cfg(test)]
mod tests {
    fn four() -> i32 { 2 + 2 } // quiet
}
"""

JAVA = """\
import java.util.*; // quiet
class Sample {
    private final int limit;
    private int count;
    Sample(int limit) { this.limit = limit; this.count = 1; }
    static int twice(int n) { return n * 2; }
    static int relay(int n) { return twice(n); }
    static String join(String a, int b) { return a + b; }
    static char first(String a) { return a.charAt(0); }
    static List<Integer> copy(List<Integer> a) { return new ArrayList<>(a); }
    @SuppressWarnings("unused") // quiet
    String total(List<Integer> items, Object extra, boolean ok) {
        long result = 0L;
        String label;
        for (int i = 0; i < items.size(); i++) { result += items.get(i); }
        System.err.println("result " + (result + 1)); // quiet
        if (extra instanceof String text && text.isEmpty()) { label = text; }
        else { label = "总计"; }
        if (result > limit || !ok) {
            throw new IllegalStateException("over " + (limit + 1)); // quiet
        }
        switch (count) {
            case 1: // quiet
                count++;
            case 2: // quiet
                items.clear();
        }
        while (true) { // quiet
            return ok ? label + result : "none";
        }
    }
}
"""

PAGE = f"""\
<!-- <script>quiet(1 + 1)</script> -->
<p class="quiet">1 + 1 总计</p>
<script type="application/json">[1, "quiet"]</script>
<script>
{JAVASCRIPT}</script>
"""

SAMPLES = {
    "shop.py": PYTHON,
    "shop.js": JAVASCRIPT,
    "shop.ts": TYPESCRIPT,
    "shop.tsx": TYPESCRIPT + "const View = (n: number) => <p id='a'>{n + 1} items</p>;\n",
    "shop.go": GO,
    "shop.rs": RUST,
    "Sample.java": JAVA,
    "shop.html": PAGE,
    "Shop.vue": f'<template>{{{{ a }}}}</template>\n<script lang="ts">\n{TYPESCRIPT}</script>\n',
    "Shop.svelte": f"<script>\n{JAVASCRIPT}</script>\n{{#if a < 1}}<p>a</p>{{/if}}\n",
}

SAVED_AS = {
    "utf-8": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    # The second byte of 昞 is a backslash.
    "gbk": lambda text: text.replace("总计", "总计昞").encode("gbk"),
}
