package orrery.smi;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLConnection;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.util.jar.JarFile;

/** The classes of one instance, or of all those of a re-entrant model. */
final class ModelLoader extends URLClassLoader {
  private int instances;

  private ModelLoader(File jar) throws IOException {
    super(new URL[] {jar.toURI().toURL()}, ModelLoader.class.getClassLoader());
  }

  /**
   * ServiceLoader and the like find a model's classes through the thread, which all models share.
   * Returns the loader that the thread had.
   */
  static ClassLoader enter(ClassLoader loader) {
    Thread thread = Thread.currentThread();
    ClassLoader outer = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    return outer;
  }

  /** Makes the model, or fails the load. It shares the classes of {@code fellow}, if there is one. */
  static Object load(byte[] instance, byte[] path, byte[] className, Object fellow)
      throws Throwable {
    Smi smi = new Smi(Native.decode(instance));
    File jar = new File(Native.decode(path));
    String name = Native.decode(className);
    ModelLoader loader = fellow != null ? (ModelLoader) fellow.getClass().getClassLoader() : null;
    if (loader == null || loader.instances == 0) { // A fellow that was refused has closed its own.
      try {
        new JarFile(jar).close();
      } catch (IOException error) {
        smi.fail("\"" + jar + "\" cannot be read as a jar: " + error.getMessage());
      }
      loader = new ModelLoader(jar);
    }
    smi.onTeardown(loader::leave);
    ++loader.instances;
    ClassLoader outer = enter(loader);
    try {
      return loader.loadClass(name).getConstructor(Smi.class).newInstance(smi);
    } catch (ClassNotFoundException error) {
      smi.fail("\"" + jar + "\" has no class \"" + name + "\"; give its name with its package");
    } catch (NoSuchMethodException | IllegalAccessException | InstantiationException error) {
      smi.fail(name + " has to be a public class with a public constructor that takes an Smi");
    } catch (InvocationTargetException error) {
      throw error.getCause();
    } finally {
      enter(outer);
    }
    return null;
  }

  private void leave() throws IOException {
    if (--instances == 0) {
      close();
    }
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    URL resource = findResource(name.replace('.', '/').concat(".class"));
    if (resource == null) {
      throw new ClassNotFoundException(name);
    }
    try {
      URLConnection connection = resource.openConnection();
      connection.setUseCaches(false); // The jar may have been built again since the last run.
      try (InputStream input = connection.getInputStream()) {
        byte[] code = Exit.redirect(input.readAllBytes());
        CodeSource source = new CodeSource(getURLs()[0], (CodeSigner[]) null);
        return defineClass(name, code, 0, code.length, source);
      }
    } catch (IOException error) {
      throw new ClassNotFoundException(name, error);
    }
  }
}
