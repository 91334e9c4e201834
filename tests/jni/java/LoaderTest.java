import galpi.NativeCall;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Native threads find classes that the system class loader does not have in that form. */
public final class LoaderTest {
  public static final class Inside extends Checks implements Runnable {
    @Override
    public void run() {
      ClassLoader loader = getClass().getClassLoader();
      check(loader != ClassLoader.getSystemClassLoader(), "this is in a loader of its own");
      Natives.Point point = new Natives.Point(1, "a");
      equal(Natives.fromNewThread(point).label(), point.toString());
      equal(
          NativeCall.<Natives.Point>future(call -> Natives.moved(point, call)).join(),
          new Natives.Point(2, "a"));
      ClassLoader[] context = {null};
      NativeCall.<Integer>future(
              call ->
                  Natives.inAFiber(
                      (left, right) -> {
                        context[0] = Thread.currentThread().getContextClassLoader();
                        return 0;
                      },
                      call))
          .join();
      same(context[0], loader);
    }
  }

  public static void main(String[] arguments) throws Exception {
    List<URL> jars = new ArrayList<>();
    for (String jar : System.getProperty("java.class.path").split(":")) {
      jars.add(Path.of(jar).toUri().toURL());
    }
    ClassLoader loader =
        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    ((Runnable) loader.loadClass("LoaderTest$Inside").getConstructor().newInstance()).run();
  }
}
