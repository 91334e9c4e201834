import galpi.NativeException;
import galpi.NativeObject;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

public final class ValueTests extends Checks {
  public static void main(String[] arguments) throws Exception {
    runTests(new ValueTests());
  }

  public void testStringsSurviveWhole() {
    for (String text : List.of("", "a\0b", "갈피 😀", "x".repeat(1 << 20))) {
      equal(Natives.sameUtf8(text), text);
      equal(Natives.sameUtf16(text), text);
    }
    equal(Natives.sizeOf("😀\0"), 5);
    equal(Natives.sameUtf16("\ud83d"), "\ud83d");
  }

  public void testPrimitivesKeepTheirTypesAndExtremes() {
    equal(
        Natives.primitives(
            true, (byte) -128, (short) -2, '\uffff', -3, Long.MIN_VALUE, -0.0f, Double.NaN),
        List.of(true, (byte) -128, (short) -2, '\uffff', -3, Long.MIN_VALUE, -0.0f, Double.NaN));
  }

  public void testArraysListsAndReferences() {
    equal(Natives.sameBytes(new byte[] {0, -1, 7}), new byte[] {0, -1, 7});
    equal(Natives.sameBytes(new byte[0]), new byte[0]);
    equal(Natives.sameDoubles(List.of(0.1, -1e300)), List.of(0.1, -1e300));
    equal(Natives.sameDoubles(List.of()), List.of());
    List<Natives.Point> some = Arrays.asList(new Natives.Point(1, "😀"), null);
    equal(Natives.samePoints(some), some);
    List<Natives.Point> many = Collections.nCopies(1000, new Natives.Point(2, "b"));
    equal(Natives.samePoints(many), many);
    same(Natives.sameObject(this), this);
    same(Natives.sameObject(null), null);
  }

  public void testNullsAndWrongTypesAreRefused() {
    thrown(NullPointerException.class, () -> Natives.sameUtf8(null));
    thrown(NullPointerException.class, () -> Natives.sameBytes(null));
    thrown(NullPointerException.class, () -> Natives.sameDoubles(Arrays.asList(1.0, null)));
    thrown(NullPointerException.class, () -> Natives.samePoints(List.of(new Natives.Point(1, null))));
    thrown(NullPointerException.class, () -> Natives.catchFrom(null));
    thrown(ClassCastException.class, () -> Natives.sameDoubles(List.of(1)));
    equal(
        thrown(ClassCastException.class, () -> Natives.samePoints(List.of("a"))).getMessage(),
        "C++ expects a Natives$Point, but got a java.lang.String");
  }

  public void testNativeObjectIsCheckedAndClosed() {
    NativeObject point = Natives.newPoint(4);
    equal(Natives.xOf(point), 4);
    point.close();
    equal(Natives.live(), 0);
    point.close();
    thrown(IllegalStateException.class, () -> Natives.xOf(point));
    thrown(NullPointerException.class, () -> Natives.xOf(null));
    thrown(ClassCastException.class, () -> Natives.xOf(Natives.newOther())); // Left to the Cleaner.
  }

  public void testNativeExceptionKeepsMessageAndCause() {
    NativeException error = thrown(NativeException.class, () -> Natives.throwNested("bad 😀"));
    equal(error.getMessage(), "bad 😀");
    equal(error.getCause().getMessage(), "inner");
    equal(((NativeException) error.getCause()).getNativeType(), "std::out_of_range");
    equal(thrown(NativeException.class, Natives::throwInt).getNativeType(), "int");
  }

  public void testNativeExceptionIsItselfAgainInCpp() {
    equal(Natives.catchFrom(() -> Natives.throwNested("mine")), "Custom mine");
  }

  public void testJavaExceptionKeepsMessageAndCause() {
    equal(
        Natives.catchFrom(
            () -> {
              throw new IllegalStateException("outer", new IOException("inner"));
            }),
        "java.lang.IllegalStateException: outer <- galpi::JavaException: java.io.IOException: inner");
  }

  public void testMethodWithOtherTypesIsShownBesideTheDeclaredOne() {
    String message = refusalToBind("live");
    check(message.contains("live(java.lang.String)"), message + " shows what C++ binds");
    check(message.contains("[public static native int Natives.live()]"), message + " shows Java's");
  }

  public void testMethodWithAnotherNameIsShownBesideTheDeclaredNames() {
    String message = refusalToBind("size");
    check(message.contains("size(java.lang.String)"), message + " shows what C++ binds");
    check(message.contains(", sizeOf, "), message + " shows Java's");
  }

  private static String refusalToBind(String name) {
    return thrown(NoSuchMethodError.class, () -> Natives.bindSizeOfAs(name)).getMessage();
  }
}
