import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.javarosa.core.model.*;
import org.javarosa.core.model.data.*;
import org.javarosa.core.model.data.helper.Selection;
import org.javarosa.form.api.*;
import org.javarosa.model.xform.XFormSerializingVisitor;
import org.javarosa.test.Scenario;

/**
 * Fills in forms in JavaRosa as an enumerator would, question by question.
 *
 * <p>A line in is a form's path, or a household's names and answers, with tabs between. A line out
 * has the submission, whether it may be sent, and the name and the label of each prompt shown.
 * The second member's age is named age#2. A prompt that is given no answer keeps its default.
 */
public class FillForm {
  public static void main(String[] arguments) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    Scenario form = null;
    for (String line; (line = in.readLine()) != null; ) {
      String[] parts = line.split("\t", -1);
      if (parts.length == 1) {
        form = Scenario.init(new File(line));
        continue;
      }
      var answers = new HashMap<String, String>();
      for (int at = 0; at < parts.length; at += 2) answers.put(parts[at], parts[at + 1]);
      out.println(fill(form, answers));
    }
  }

  static String fill(Scenario form, Map<String, String> answers) throws Exception {
    form.newInstance();
    form.jumpToBeginningOfForm();
    FormEntryController controller = form.getFormEntryController();
    var shown = new ArrayList<String>();
    boolean accepted = true;
    for (int event; (event = controller.stepToNextEvent()) != FormEntryController.EVENT_END_OF_FORM; ) {
      if (event == FormEntryController.EVENT_PROMPT_NEW_REPEAT) {
        String next = "#" + (controller.getModel().getFormIndex().getTerminal().getInstanceIndex() + 1);
        if (answers.keySet().stream().anyMatch(name -> name.endsWith(next))) controller.newRepeat();
      }
      if (event != FormEntryController.EVENT_QUESTION) continue;
      FormEntryPrompt prompt = controller.getModel().getQuestionPrompt();
      String name = prompt.getIndex().getReference().getNameLast();
      int member = prompt.getIndex().getInstanceIndex();
      if (member >= 0) name += "#" + (member + 1);
      shown.add(name + "\t" + prompt.getLongText());
      try {
        IAnswerData answer = answers.containsKey(name) ? entered(prompt, answers.get(name)) : prompt.getAnswerValue();
        accepted &= controller.answerQuestion(answer, true) == FormEntryController.ANSWER_OK;
      } catch (NumberFormatException | NoSuchElementException impossible) {
        accepted = false;
      }
    }
    byte[] xml = new XFormSerializingVisitor().serializeInstance(form.getFormDef().getMainInstance());
    return new String(xml, StandardCharsets.UTF_8) + "\t" + accepted + "\t" + String.join("\t", shown);
  }

  static IAnswerData entered(FormEntryPrompt prompt, String text) {
    if (text.isEmpty()) return null;
    if (prompt.getControlType() == Constants.CONTROL_SELECT_ONE) return new SelectOneData(chosen(prompt, text));
    if (prompt.getControlType() == Constants.CONTROL_SELECT_MULTI) {
      return new MultipleItemsData(Arrays.stream(text.split(" ")).map(each -> chosen(prompt, each)).toList());
    }
    if (prompt.getDataType() == Constants.DATATYPE_DATE) return new DateData(java.sql.Date.valueOf(text));
    if (prompt.getDataType() == Constants.DATATYPE_GEOPOINT) return new GeoPointData().cast(new UncastData(text));
    if (prompt.getDataType() == Constants.DATATYPE_INTEGER) return new IntegerData(Integer.parseInt(text));
    if (prompt.getDataType() == Constants.DATATYPE_DECIMAL) return new DecimalData(Double.parseDouble(text));
    return new StringData(text);
  }

  static Selection chosen(FormEntryPrompt prompt, String name) {
    var choices = prompt.getSelectChoices().stream();
    return new Selection(choices.filter(c -> c.getValue().equals(name)).findAny().get());
  }
}
