package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * The tenants that have jobs at one priority of a queue, each with its head, and whose turn it is.
 *
 * <p>A search by name finds every head, but walks the dead index entries of all the jobs that have run, which an old
 * snapshot keeps alive. So each claim searches by name only while that is cheap. Otherwise it goes on from the heads that it
 * remembers, adds those of the jobs that have come due since, and searches by name on a time budget.
 */
final class TenantRound {

    /** Bounds both the memory and the rows that a search reads. */
    private static final int MOST = 10_000;

    private static final Duration CHEAP = Duration.ofMillis(2);

    /** A job is stamped before it commits. One that commits later than this is found by its signal, or by name. */
    private static final long MARGIN = TimeUnit.MILLISECONDS.toMicros(100);

    private final int priority;
    private final NavigableMap<String, IndexKey> heads = new TreeMap<>();
    private final TimeBudget searchesByName = new TimeBudget();
    private String served = "";
    private IndexKey searchedUntil = IndexKey.FIRST;
    private IndexKey delayedUntil = IndexKey.FIRST;
    private boolean nameSearchIsCheap = true;
    private boolean nameSearchHasFailed;

    /** With more tenants than it may remember, each of those that it does gets one turn before it searches again. */
    private boolean isPartial;

    TenantRound(int priority) {
        this.priority = priority;
    }

    boolean hasHeads() {
        return !heads.isEmpty();
    }

    /** There may be a job that was due at this time. */
    void rewind(long runAt) {
        IndexKey mark = new IndexKey(runAt, 0);
        searchedUntil = searchedUntil.orEarlier(mark);
        delayedUntil = delayedUntil.orEarlier(mark);
    }

    /** Locks up to so many jobs, and gives them in the order of their turns. */
    List<TenantRoundRobin.Pick> pick(TenantQueries jobs, int limit) {
        Picking picking = new Picking(jobs, limit);
        boolean foundAll = search(jobs, heads.isEmpty());
        picking.goRound();
        if (picking.picks.size() < limit && !foundAll) {
            search(jobs, true);
            picking.goRound();
        }
        return picking.picks;
    }

    /** The claim has taken this job. The tenant's head stays before any that it has picked and not taken. */
    void taken(TenantRoundRobin.Pick pick) {
        served = pick.tenant();
        if (isPartial || pick.isTenantsLast()) {
            heads.remove(pick.tenant());
        } else {
            heads.put(pick.tenant(), pick.mark().next());
        }
    }

    void forget() {
        heads.clear();
    }

    /** Brings the heads up to date, and says whether that has found all that there are. */
    private boolean search(TenantQueries jobs, boolean fromTheStart) {
        if (isPartial && !fromTheStart) {
            return false;
        }
        if (nameSearchIsCheap || searchesByName.begin() || (isPartial && !nameSearchHasFailed)) {
            return searchByName(jobs);
        }
        TenantQueries.Heads found = fromTheStart
                ? jobs.headsByTime(priority, IndexKey.FIRST, IndexKey.FIRST, MOST)
                : jobs.headsByTime(priority, searchedUntil, delayedUntil, MOST);
        remember(found, jobs);
        if (found.jobs < MOST) {
            return fromTheStart;
        }
        // A burst hides the tenants behind it. If a search by name has timed out, they wait until it has run.
        return !nameSearchHasFailed && searchByName(jobs);
    }

    private boolean searchByName(TenantQueries jobs) {
        long start = System.nanoTime();
        try {
            TenantQueries.Heads found = jobs.headsByName(priority, served, MOST);
            nameSearchHasFailed = false;
            nameSearchIsCheap = found.cost.compareTo(CHEAP) < 0;
            heads.clear();
            remember(found, jobs);
            return !isPartial;
        } catch (RuntimeException e) {
            nameSearchHasFailed = true;
            nameSearchIsCheap = false;
            throw e;
        } finally {
            searchesByName.spent(Duration.ofNanos(System.nanoTime() - start));
        }
    }

    private void remember(TenantQueries.Heads found, TenantQueries jobs) {
        found.found.forEach(head -> heads.merge(head.getKey(), head.getValue(), IndexKey::orEarlier));
        if (heads.size() < MOST) {
            found.promoted.forEach(head -> heads.merge(head.getKey(), head.getValue(), IndexKey::orEarlier));
        }
        isPartial = heads.size() >= MOST;
        searchedUntil = new IndexKey(found.now - MARGIN, 0);
        delayedUntil = found.promoted.size() < jobs.promotes()
                ? searchedUntil
                : Collections.max(
                        found.promoted.stream().map(Map.Entry::getValue).toList());
    }

    /** The jobs that one claim has picked so far. */
    private final class Picking {
        final List<TenantRoundRobin.Pick> picks = new ArrayList<>();
        private final TenantQueries jobs;
        private final int limit;

        /** Where each tenant goes on after its picks. */
        private final Map<String, IndexKey> after = new HashMap<>();

        private String reached = served;

        Picking(TenantQueries jobs, int limit) {
            this.jobs = jobs;
            this.limit = limit;
        }

        /** Those that have more make up for those that have less than their share, until none has any. */
        void goRound() {
            Map<String, IndexKey> next = nextInTurn();
            while (!next.isEmpty()) {
                int share = isPartial ? 1 : (limit - picks.size() - 1) / next.size() + 1;
                deal(next.keySet(), jobs.lockShares(priority, next, share), share);
                next = nextInTurn();
            }
        }

        private Map<String, IndexKey> nextInTurn() {
            Map<String, IndexKey> next = new LinkedHashMap<>();
            for (Map<String, IndexKey> part : List.of(heads.tailMap(reached, false), heads.headMap(reached, true))) {
                for (Map.Entry<String, IndexKey> head : part.entrySet()) {
                    if (next.size() == limit - picks.size()) {
                        return next;
                    }
                    IndexKey from = after.get(head.getKey());
                    if (from == null || (!isPartial && !from.equals(IndexKey.LAST))) {
                        next.put(head.getKey(), from == null ? head.getValue() : from);
                    }
                }
            }
            return next;
        }

        private void deal(Iterable<String> tenants, Map<String, List<IndexKey>> shares, int share) {
            for (String tenant : tenants) {
                if (requireNonNull(shares.get(tenant)).isEmpty() && after.replace(tenant, IndexKey.LAST) == null) {
                    heads.remove(tenant);
                }
            }
            for (int round = 0; round < share; round++) {
                for (String tenant : tenants) {
                    List<IndexKey> own = requireNonNull(shares.get(tenant));
                    if (round < own.size() && picks.size() < limit) {
                        boolean isLast = round == own.size() - 1 && own.size() < share;
                        picks.add(new TenantRoundRobin.Pick(priority, tenant, own.get(round), isLast));
                        after.put(
                                tenant, isLast ? IndexKey.LAST : own.get(round).next());
                        reached = tenant;
                    }
                }
            }
        }
    }
}
