package dev.rowcall.internal.console;

import dev.rowcall.internal.model.Moment;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * A page that asks the user to confirm a form. Confirming submits the form again, together with the impact.
 *
 * @param question if the button is empty, there is nothing to confirm, and this says why
 * @param facts what the action will do
 * @param fields what is submitted again
 * @param typed what "Go back" fills into the form
 */
record Confirmation(
        String question,
        List<String> facts,
        String button,
        Impact impact,
        Map<String, List<String>> fields,
        Map<String, List<String>> typed) {

    static final String IMPACT_FIELD = "impact";

    Confirmation(PageContext context, String question, List<String> facts, String button, Impact impact) {
        this(question, facts, button, impact, context.ownFields(), Map.of());
    }

    /** Asks "Cancel 1 job and 30 dependants?", with the button "Cancel 31 jobs". "Go back" keeps the selection. */
    static Confirmation ofJobs(PageContext context, String verb, List<String> facts, Impact impact) {
        return new Confirmation(
                        context,
                        verb + ' ' + impact.summary() + '?',
                        facts,
                        verb + ' ' + impact.count(impact.jobs() + impact.dependants()),
                        impact)
                .keeping(Set.of("id"));
    }

    static Confirmation needless(Moment moment, String notice) {
        return new Confirmation(notice, List.of(), "", new Impact(moment, 0, 0, false), Map.of(), Map.of());
    }

    /** Makes "Go back" fill these of the submitted fields into the form. */
    Confirmation keeping(Collection<String> names) {
        Map<String, List<String>> kept = new TreeMap<>(fields);
        kept.keySet().retainAll(names);
        return new Confirmation(question, facts, button, impact, fields, kept);
    }

    /** Submits these values in place of the form's. */
    Confirmation with(String name, List<String> values) {
        Map<String, List<String>> changed = new TreeMap<>(fields);
        changed.put(name, values);
        return new Confirmation(question, facts, button, impact, changed, typed);
    }
}
