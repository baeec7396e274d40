import { useLayoutEffect, useRef, useState } from "react";
import { Empty, Loading } from "../parts/states.tsx";
import { ItemView } from "./items.tsx";
import type { Transcript } from "./transcript.ts";

/** So that a long session opens as quickly as a short one. */
const ITEMS_AT_ONCE = 100;
const NEAR_THE_END_PIXELS = 120;

/** The latest items, kept in sight as they come unless the reader has scrolled away. */
export function Conversation({ transcript: { items }, isNew }: { transcript: Transcript; isNew: boolean }) {
  // Once the reader has gone back, what is showing stays where it is.
  const [pinnedFirst, setPinnedFirst] = useState<number>();
  const first = pinnedFirst ?? Math.max(0, items.length - ITEMS_AT_ONCE);
  const isFollowing = useRef(true);
  const list = useRef<HTMLDivElement>(null);
  const firstNow = useRef(first);
  firstNow.current = first;

  useLayoutEffect(() => {
    const page = document.documentElement;
    let lastTop = page.scrollTop;
    const noteScroll = () => {
      const isNearEnd = page.scrollHeight - page.scrollTop - page.clientHeight < NEAR_THE_END_PIXELS;
      if (isNearEnd) isFollowing.current = true;
      else if (page.scrollTop < lastTop) {
        isFollowing.current = false;
        setPinnedFirst((pinned) => pinned ?? firstNow.current);
      }
      lastTop = page.scrollTop;
    };
    const growth = new ResizeObserver(() => {
      if (isFollowing.current) page.scrollTop = page.scrollHeight;
    });
    growth.observe(list.current?.parentElement as HTMLElement);
    addEventListener("scroll", noteScroll, { passive: true });
    return () => {
      growth.disconnect();
      removeEventListener("scroll", noteScroll);
    };
  }, []);

  // When items leave at the top, the browser scrolls up to keep the rest in place, which looks like the reader's doing.
  useLayoutEffect(() => {
    const page = document.documentElement;
    if (first > 0 && isFollowing.current) page.scrollTop = page.scrollHeight;
  }, [first]);

  // Opening a call makes the page longer, and must not carry that call out of sight.
  const stopFollowing = ({ target }: { target: EventTarget }) => {
    if (target instanceof Element && target.closest("summary, .more")) isFollowing.current = false;
  };
  return (
    <div className="conversation" ref={list} onClickCapture={stopFollowing}>
      {first > 0 && (
        <button
          type="button"
          className="more"
          onClick={() => setPinnedFirst(Math.max(0, first - ITEMS_AT_ONCE))}
        >
          Show earlier ({first} more)
        </button>
      )}
      {items.slice(first).map((item) => (
        <ItemView key={item.seq} item={item} />
      ))}
      {items.length === 0 &&
        (isNew ? (
          <Empty title="Nothing has happened yet.">Messages and calls appear here as they are made.</Empty>
        ) : (
          <Loading />
        ))}
    </div>
  );
}
